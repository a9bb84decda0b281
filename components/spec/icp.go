package spec

import (
	"cmp"
	"strings"

	"github.com/muster/muster/internal/check"
)

// ICPUser is the account that steps, operators and ICP's installer log in to.
const ICPUser = "icpdeploy"

// ICPClusterArgs describes the machines of IBM Cloud Private on IBM Cloud classic,
// and optionally its install.
type ICPClusterArgs struct {
	// Deployment names the cluster, and starts every other name, as in
	// `icp-worker01-0123abcd`. Default: `icp`. A change needs new machines.
	Deployment string `config:"deployment"`
	// Domain follows the host names, and so ends the registry's name. Default: the
	// deployment's name and `.icp`. A change is made in place and restarts the registry. It is
	// refused once ICP is installed.
	Domain string `config:"domain"`

	// Boot is the bastion, the registry and the installer's host. There is always one, by
	// default with 4 cores and 4096 MB.
	Boot ICPPool `config:"boot"`
	// Master is 1, 3 or 5 masters, behind a balancer on 8001, 8443, 8500, 8600 and 9443. By
	// default there are 3, with 8 cores and 16384 MB.
	Master ICPPool `config:"master"`
	// Mgmt runs monitoring and logging, which otherwise run on the masters. By default there
	// is 1, with 4 cores and 16384 MB.
	Mgmt ICPPool `config:"mgmt"`
	// VA runs the Vulnerability Advisor. By default there are none; each has 4 cores and 8192
	// MB.
	VA ICPPool `config:"va"`
	// Proxy is 1 to 50 proxies, behind a balancer on 80 and 443. By default there are 3, with
	// 2 cores and 4096 MB.
	Proxy ICPPool `config:"proxy"`
	// Worker runs the applications. By default there are 3, with 4 cores and 16384 MB.
	Worker ICPPool `config:"worker"`
	// Retired names workers to leave out, such as `worker02`, without renumbering the rest.
	// Default: none. A change removes or adds those workers, as their count does.
	Retired []string `config:"retired"`
	// Lost names masters, such as `master02`, that may get a new machine although it cannot
	// rejoin ICP. Other nodes rejoin. Default: none. A change replaces nothing by itself. Take
	// a name off once its machine is replaced.
	Lost []string `config:"lost"`

	// Balancers says which load balancers face the whole internet. IBM cannot limit one to
	// `adminCidrs`.
	Balancers ICPBalancers `config:"balancers"`
	// RegistryShare holds ICP's images. It is ordered only for several masters.
	RegistryShare Share `config:"registryShare"`
	// AuditShare holds the audit log. It is ordered only for several masters.
	AuditShare Share `config:"auditShare"`

	// Docker says where Docker comes from and where its data goes.
	Docker ICPDocker `config:"docker"`
	// Registry is the account of the registry on boot.
	Registry ICPRegistry `config:"registry"`
	// Installer installs ICP. Default: none, which leaves the machines prepared for it. A
	// change can add it to prepared machines, but not remove it once ICP is installed.
	Installer *ICPInstaller `config:"installer"`

	// Hosts has operators' keys, the HTTP proxy, trusted CAs and timeouts. They have a key of
	// their own here, because `proxy` is a role.
	Hosts Hosts `config:"hosts"`

	IBM `config:",squash"`
}

// ICPBalancers are the load balancers before the masters and the proxies.
type ICPBalancers struct {
	// PublicMaster opens the console and the API to the internet. Default: `false`. A change
	// replaces the balancer, and so its address. It is refused once ICP is installed.
	PublicMaster bool `config:"publicMaster"`
	// PublicProxy opens ports 80 and 443 to the internet. Default: `false`. A change replaces
	// the balancer, and so its address. It is refused once ICP is installed.
	PublicProxy bool `config:"publicProxy"`
}

// Validate returns every mistake that can be seen without deploying, each with
// the path of its field.
func (a *ICPClusterArgs) Validate() error {
	_, err := a.Resolve()
	return err
}

// Resolve is Validate that also returns a copy with the defaults filled in and
// each value in its canonical form.
func (a *ICPClusterArgs) Resolve() (ICPClusterArgs, error) {
	var r ICPClusterArgs
	if a != nil {
		r = *a
	}
	at := check.Root()
	r.resolveNames(at)
	r.resolveRoles(at)
	r.resolveLost(at.At("lost"))
	r.IBM = r.IBM.resolve(at) //nolint:staticcheck // r.resolve would read as resolving all of r
	r.Hosts = r.Hosts.resolve(at.At("hosts"))
	r.RegistryShare = r.RegistryShare.resolve(at.At("registryShare"), Share{Size: 50, IOPS: 2})
	r.AuditShare = r.AuditShare.resolve(at.At("auditShare"), Share{Size: 20, IOPS: 0.25})
	r.Docker = r.Docker.resolve(at.At("docker"))
	r.Registry = r.Registry.resolve(at.At("registry"))
	if r.Installer != nil {
		r.Installer = new(r.Installer.resolve(at.At("installer")))
		at.At("imageId").Require(r.ImageID != 0, "is required with installer: ICP needs Ubuntu 16.04 or 18.04, "+
			"which IBM no longer offers as a stock image, so osReferenceCode cannot name one")
		at.At("worker").At("count").Require(*r.Worker.Count > len(r.Retired), "must leave at least one worker for the installer")
	}
	return r, at.Err()
}

const (
	ibmLabel = `[a-z0-9]+(-[a-z0-9]+)*`
	// A balancer's DNS name has the deployment, the cluster's ID, the account and the
	// datacenter in one label of 63 characters.
	maxDeployment = 32
	// What the longest host name leaves of a DNS name.
	maxDomain = 253 - maxDeployment - len("-master01-0123abcd.")
)

var (
	deploymentName = check.Match(`[a-z][a-z0-9]*(-[a-z0-9]+)*`, "lower-case letters, digits and single dashes, starting with a letter")
	domainName     = check.Match(`(`+ibmLabel+`\.)+[a-z]+`, "a lower-case domain such as example.com, with single dashes and only letters after its last dot")
)

func (a *ICPClusterArgs) resolveNames(at check.Field) {
	a.Deployment = at.At("deployment").Text(cmp.Or(a.Deployment, "icp"), deploymentName)
	at.At("deployment").Text(a.Deployment, check.AtMost(maxDeployment))
	if a.Domain == "" {
		a.Domain = a.Deployment + ".icp"
		return
	}
	at = at.At("domain")
	a.Domain = at.Text(at.Text(a.Domain, domainName), check.AtMost(maxDomain))
	for label := range strings.SplitSeq(a.Domain, ".") {
		at.Require(len(label) <= 63, "has a label of %d characters, and the limit is 63", len(label))
	}
}
