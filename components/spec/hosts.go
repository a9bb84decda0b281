package spec

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/check"
)

// Hosts is what all of a component's machines have in common, whichever cloud
// they are on. No change replaces a machine.
type Hosts struct {
	// SSHPublicKeys are operators' keys, each a line of authorized_keys. They log in as
	// `muster` (`icpdeploy` on ICP), who has sudo. Default: none. A change is made in place,
	// with no restart.
	SSHPublicKeys pulumi.StringArray `config:"sshPublicKeys"`
	// Proxy is an HTTP proxy for downloads. Default: none. A change restarts Salt, RKE2 or
	// Docker, as a rolling update.
	Proxy *Proxy `config:"proxy"`
	// TrustedCAs are certificates in PEM that hosts trust besides the system's. Default: none.
	// A change restarts the same services.
	TrustedCAs pulumi.StringArray `config:"trustedCas"`
	// MaxUnavailable is how many minions, agents or workers an update may restart at once.
	// Default: a tenth of them, and at least 1. A change restarts nothing.
	MaxUnavailable int `config:"maxUnavailable"`
	// Timeouts are the limits on waiting, from 1s to 12h.
	Timeouts Timeouts `config:"timeouts"`
}

// Proxy is an HTTP proxy.
type Proxy struct {
	// URL is its address, such as `http://proxy.example.com:3128`. Required. A change restarts
	// the services.
	URL string `config:"url"`
	// Username is the account, for a proxy that asks for one. Default: none. A change restarts
	// the services.
	Username string `config:"username"`
	// Password is that account's password. It is kept secret. Required with `username`. A
	// change restarts the services.
	Password pulumi.StringInput `config:"password"`
	// NoProxy lists domains, addresses and ranges to reach directly. Default: only loopback,
	// link-local and private addresses, which always are. A change restarts the services.
	NoProxy []string `config:"noProxy"`
}

// Timeouts are written like 90s or 10m in a stack file.
type Timeouts struct {
	// Boot is how long a new machine has to answer SSH, and then to finish cloud-init.
	// Default: `10m`. A change reaches only later machines.
	Boot time.Duration `config:"boot"`
	// Install is how long one host's install may take, a held apt lock included, or one batch
	// of a highstate. Default: `15m`. A change restarts nothing.
	Install time.Duration `config:"install"`
	// Ready is how long a download, a service, a member or a login may keep failing. Default:
	// `3m`; for Rancher, whose nodes pull images, `10m`. A change restarts nothing.
	Ready time.Duration `config:"ready"`
}

// SSHLogin is the way in to a host that Muster did not build.
type SSHLogin struct {
	// Host is the address that Pulumi dials. Required for a bastion; a Salt master's defaults
	// to its own `host`. A change restarts nothing.
	Host pulumi.StringInput `config:"host"`
	// Port is the SSH port. Default: `22`. A change restarts nothing.
	Port int `config:"port"`
	// User is the account. Required. A change restarts nothing.
	User string `config:"user"`
	// PrivateKey is the text of the account's key, without a passphrase. It is kept secret.
	// Default: the keys of the SSH agent that Pulumi runs with. A change restarts nothing.
	PrivateKey pulumi.StringInput `config:"privateKey"`
	// HostKey is the host's Ed25519 or ECDSA public key. pulumi-command cannot pin an RSA key
	// on a current OpenSSH. Required. A change restarts nothing.
	HostKey pulumi.StringInput `config:"hostKey"`
}

const maxListed = 100

func (h Hosts) resolve(at check.Field) Hosts {
	at.At("sshPublicKeys").EntriesUpTo(len(h.SSHPublicKeys), maxListed)
	at.At("trustedCas").EntriesUpTo(len(h.TrustedCAs), maxListed)
	h.SSHPublicKeys = at.At("sshPublicKeys").Each(h.SSHPublicKeys, check.AuthorizedKey)
	h.TrustedCAs = at.At("trustedCas").Each(h.TrustedCAs, check.Certificates)
	if h.Proxy != nil {
		h.Proxy = new(h.Proxy.resolve(at.At("proxy")))
	}
	if h.MaxUnavailable != 0 {
		at.At("maxUnavailable").Between(h.MaxUnavailable, 1, 1000)
	}
	at = at.At("timeouts")
	h.Timeouts = Timeouts{
		Boot:    timeout(at.At("boot"), h.Timeouts.Boot, 10*time.Minute),
		Install: timeout(at.At("install"), h.Timeouts.Install, 15*time.Minute),
		Ready:   timeout(at.At("ready"), h.Timeouts.Ready, 3*time.Minute),
	}
	return h
}

func timeout(at check.Field, given, fallback time.Duration) time.Duration {
	given = cmp.Or(given, fallback)
	at.Require(time.Second <= given && given <= 12*time.Hour, "must be between 1s and 12h, not %s", given)
	return given
}

func (p Proxy) resolve(at check.Field) Proxy {
	p.URL = at.At("url").Text(p.URL, proxyURL)
	p.Username = at.At("username").Text(p.Username, check.AnyText)
	p.Password = at.At("password").Optional(p.Password, check.AnyText)
	at.At("username").Require(p.Username != "" || p.Password == nil, "is required with a password")
	at.At("password").Require(p.Username == "" || p.Password != nil, "is required with a username")
	at.At("noProxy").EntriesUpTo(len(p.NoProxy), maxListed)
	p.NoProxy = at.At("noProxy").Texts(p.NoProxy, exemption)
	return p
}

var proxyOrigin = check.Match(`https?://[A-Za-z0-9_.-]+(:\d{1,5})?`, "a scheme, host and port such as http://proxy.example.com:3128")

func proxyURL(text string) (string, error) {
	if strings.Contains(text, "@") {
		return "", errors.New("must not hold credentials: give username, and password as a secret")
	}
	return proxyOrigin(strings.TrimRight(text, "/ \r\n"))
}

// exemption reads example.com, .example.com and *.example.com alike.
func exemption(text string) (string, error) {
	if strings.Contains(text, "/") {
		return check.CIDR(text)
	}
	return check.Address(strings.TrimLeft(strings.ToLower(strings.TrimSpace(text)), "*."))
}

var userName = check.Match(`[A-Za-z0-9_][A-Za-z0-9_.@-]{0,63}`, "the name of an account")

func (l SSHLogin) resolve(at check.Field) SSHLogin {
	l.Host = at.At("host").Required(l.Host, check.Address, "the address to dial")
	l.Port = cmp.Or(l.Port, 22)
	at.At("port").Between(l.Port, 1, 65535)
	l.User = at.At("user").Text(l.User, userName)
	l.PrivateKey = at.At("privateKey").Optional(l.PrivateKey, check.PrivateKey)
	l.HostKey = at.At("hostKey").Required(l.HostKey, check.HostKey, "the text of the host's /etc/ssh/ssh_host_ed25519_key.pub")
	return l
}
