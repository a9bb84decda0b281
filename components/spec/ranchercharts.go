package spec

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/check"
)

// Chart is where a Helm chart comes from, and what the user adds to it.
type Chart struct {
	// Repository is a Helm repository, or an `oci://` folder, that holds the chart. Default:
	// its makers'; for Rancher, their `latest`. A change upgrades the release in place.
	Repository string `config:"repository"`
	// Values are values to lay over Muster's: mappings merge, and lists are added to. Default:
	// none. A change upgrades the release in place.
	Values pulumi.Map `config:"values"`
}

// Addon is an optional chart.
type Addon struct {
	// Enabled installs it, and gives the servers' role what it needs. While it is off, the
	// other settings are refused. Default: `false`. A change is refused for the cloud
	// controller. The EBS driver is installed or uninstalled, and its volumes stay.
	Enabled bool `config:"enabled"`
	// Version is the chart's version. Default: `0.0.11` for the cloud controller, `2.63.1` for
	// the EBS driver. A change upgrades the release in place.
	Version string `config:"version"`
	Chart   `config:",squash"`
}

// Rancher is the Rancher server on a cluster.
type Rancher struct {
	// Enabled installs Rancher. Without it the cluster is plain RKE2, and Rancher's other
	// settings are ignored. Default: `true`. A change to `false` uninstalls Rancher, but
	// leaves its users, objects and Secrets for when it comes back.
	Enabled *bool `config:"enabled"`
	// Hostname is the name in Rancher's URL. Point it at the output `dnsName`; `up` does not
	// need it to resolve. Default: AWS's name for the balancer or the Elastic IP. A change is
	// made in place, but clusters that Rancher already manages keep calling the old name.
	Hostname pulumi.StringInput `config:"hostname"`
	// TLS is your certificate for `hostname`, in PEM. Default: one from a private CA, which
	// lasts 825 days and is renewed by any `up` in its last year. A change is made in place,
	// and restarts Rancher if the CA changes.
	TLS   *RancherTLS `config:"tls"`
	Chart `config:",squash"`
}

// RancherTLS is a certificate of the user's, in PEM.
type RancherTLS struct {
	// Certificate is the server's certificate, followed by any intermediates. Required. A
	// change is made in place.
	Certificate pulumi.StringInput `config:"certificate"`
	// PrivateKey is its key. It is kept secret. Required. A change is made in place.
	PrivateKey pulumi.StringInput `config:"privateKey"`
	// CA is the private authority behind it, which Rancher's agents then pin
	// (`agentTLSMode: strict`). Default: none, for a public one (`system-store`). A change
	// restarts Rancher.
	CA pulumi.StringInput `config:"ca"`
}

// HasRancher tells whether Rancher is installed.
func (a *RancherClusterArgs) HasRancher() bool { return *cmp.Or(a.Rancher.Enabled, new(true)) }

// KubernetesMinor returns the 35 of v1.35.7+rke2r1, for resolved arguments.
func (a *RancherClusterArgs) KubernetesMinor() uint64 { return minor(a.RKE2Version) }

// minor is 0 for text that is no version.
func minor(version string) uint64 {
	parsed, _ := semver.Parse(strings.TrimPrefix(version, "v"))
	return parsed.Minor
}

const number = `(0|[1-9]\d{0,3})`

var (
	rke2Release    = check.Match(`v1\.`+number+`\.`+number+`\+rke2r\d{1,2}`, "an exact RKE2 release such as v1.35.7+rke2r1")
	rancherRelease = check.Match(`2\.`+number+`\.`+number, `an exact Rancher release such as "2.14.4"`)
	chartVersion   = check.Match(`\d+\.\d+\.\d+(-[\w.-]+)?`, `an exact chart version such as "2.63.1"`)

	// newestKubernetes gives the last minor version that each Rancher 2 chart installs on.
	newestKubernetes = map[uint64]uint64{12: 33, 13: 34, 14: 35, 15: 36}
)

// release accepts a version of that form from a minor version on, with or without its v.
func release(form check.Rule, prefix string, oldest uint64, oldestName string) check.Rule {
	return func(text string) (string, error) {
		version, err := form(prefix + strings.TrimPrefix(strings.TrimSpace(text), "v"))
		if err == nil && minor(version) < oldest {
			err = fmt.Errorf("must be %s or later, not %s", oldestName, version)
		}
		return version, err
	}
}

func (a *RancherClusterArgs) resolveRelease(at check.Field) {
	a.RKE2Version = at.At("rke2Version").Text(cmp.Or(a.RKE2Version, "v1.35.7+rke2r1"), release(rke2Release, "v", 31, "v1.31"))
	a.RKE2Mirror = strings.TrimRight(at.At("rke2Mirror").Text(cmp.Or(a.RKE2Mirror, "https://github.com/rancher/rke2/releases/download"), webURL), "/")
	at.At("rke2Sha256").EntriesUpTo(len(a.RKE2SHA256), maxListed)
	a.RKE2SHA256 = at.At("rke2Sha256").Texts(a.RKE2SHA256, sha256Digest)
}

func (a *RancherClusterArgs) resolveCharts(at check.Field) {
	a.CloudController = a.CloudController.resolve(at.At("cloudController"), "https://kubernetes.github.io/cloud-provider-aws", "0.0.11")
	a.EBSCSIDriver = a.EBSCSIDriver.resolve(at.At("ebsCsiDriver"), "https://kubernetes-sigs.github.io/aws-ebs-csi-driver", "2.63.1")
	if (a.HasRancher() || a.EBSCSIDriver.Enabled) && a.Servers.repels() {
		at.At("servers").At("taints").Require(a.OpenNodes() > 0, "leave no node on which Helm can run: add a pool of agents without taints")
	}
	if !a.HasRancher() {
		return
	}
	a.RancherVersion = at.At("rancherVersion").Text(cmp.Or(a.RancherVersion, "2.14.4"), release(rancherRelease, "", 12, "2.12.0"))
	if newest, known := newestKubernetes[minor(a.RancherVersion)]; known {
		at.At("rke2Version").Require(a.KubernetesMinor() <= newest,
			"%s is too new for Rancher %s, which installs on Kubernetes up to 1.%d: raise rancherVersion first", a.RKE2Version, a.RancherVersion, newest)
	}
	reserveRKE2(at.At("servers").At("config"), a.Servers.Config, []reservation{{"ingress-controller", "Rancher is served by Traefik"}})
	a.Rancher = a.Rancher.resolve(at.At("rancher"))
}

var chartRepository = check.URL("https", "http", "oci")

func (c Chart) resolve(at check.Field, makers string) Chart {
	c.Repository = strings.TrimRight(at.At("repository").Text(cmp.Or(c.Repository, makers), chartRepository), "/")
	return c
}

func (a Addon) resolve(at check.Field, repository, version string) Addon {
	if !a.Enabled {
		at.Require(a.Version+a.Repository == "" && len(a.Values) == 0, "has settings that do nothing while it is off: set enabled to true, or remove them")
		return Addon{}
	}
	a.Version = at.At("version").Text(cmp.Or(a.Version, version), chartVersion)
	a.Chart = a.Chart.resolve(at, repository)
	return a
}

var reservedRancherValues = []reservation{
	{"hostname", "use rancher.hostname"},
	{"bootstrapPassword", "it is the output adminPassword"},
	{"privateCA", "it follows from rancher.tls"},
	{"tls", "the ingress ends TLS"},
}

func (r Rancher) resolve(at check.Field) Rancher {
	r.Hostname = at.At("hostname").Optional(r.Hostname, ingressHost)
	// Every release is in this repository, and only some in the stable one.
	r.Chart = r.Chart.resolve(at, "https://releases.rancher.com/server-charts/latest")
	reserve(at.At("values"), r.Values, reservedRancherValues)
	if r.TLS != nil {
		at.At("hostname").Require(r.Hostname != nil, "is required with tls: the name that the certificate is for")
		r.TLS = new(r.TLS.resolve(at.At("tls"), r.Hostname))
	}
	return r
}

var dnsName = check.Match(dnsLabel+`(\.`+dnsLabel+`)*`, "a DNS name, without scheme or port")

func ingressHost(text string) (string, error) {
	name, err := dnsName(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "."))
	if _, notAddress := netip.ParseAddr(name); notAddress == nil || len(name) > 253 {
		return "", errors.New("must be a DNS name of up to 253 characters: an Ingress takes no address")
	}
	return name, err
}

func (t RancherTLS) resolve(at check.Field, hostname pulumi.StringInput) RancherTLS {
	t.CA = at.At("ca").Optional(t.CA, check.Certificates)
	t.Certificate = at.At("certificate").Required(t.Certificate, check.Certificates, "the text of the certificate")
	t.PrivateKey = at.At("privateKey").Required(t.PrivateKey, check.AnyText, "the text of its key")
	if t.Certificate != nil && t.PrivateKey != nil && hostname != nil {
		t.PrivateKey = at.Together(serves, t.PrivateKey, t.Certificate, hostname)
	}
	return t
}

// serves takes a key, a certificate and a host name.
func serves(texts []string) error {
	pair, err := tls.X509KeyPair([]byte(texts[1]), []byte(texts[0]))
	if err != nil {
		return errors.New("privateKey must be the key of the first certificate, in PEM and without a passphrase")
	}
	if err := pair.Leaf.VerifyHostname(texts[2]); err != nil {
		return fmt.Errorf("certificate is for %v, not for %s", pair.Leaf.DNSNames, texts[2])
	}
	return nil
}
