package spec

import (
	"cmp"
	"errors"
	"io/fs"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/check"
	"github.com/muster/muster/internal/folder"
)

// SaltMaster is one of three things: a master that the fleet builds (Create),
// the user's with SSH access (Host and SSH), or the user's by address only (Host
// and Finger).
type SaltMaster struct {
	// Create has the fleet build its own master. Default: `false`. A change builds or deletes
	// that machine, and repoints and restarts the minions.
	Create bool `config:"create"`
	// CreatedSaltMaster is that master.
	CreatedSaltMaster `config:",squash"`

	// Host is the address at which minions reach your master. Required without `create`. A
	// change repoints and restarts the minions, and leaves their keys on the old master.
	Host pulumi.StringInput `config:"host"`
	// SSH lets the fleet accept and delete its keys there. The user is root, or has sudo
	// without a password. Default: none. A change restarts nothing, but removing it deletes
	// the fleet's keys. Adding it to a running fleet fails until you hand the keys over, as
	// the error explains.
	SSH *SaltMasterSSH `config:"ssh"`
	// Finger is the master's fingerprint, from `salt-key -F`. With `ssh` it is found, and
	// checked against this if set. Required with `host` and no `ssh`. A change restarts the
	// minions, which then trust only the new key.
	Finger pulumi.StringInput `config:"finger"`
	// Failover lists up to eight more masters, which minions try in order. All need the same
	// key pair. Default: none. A change restarts the minions.
	Failover []SaltStandby `config:"failover"`
}

// CreatedSaltMaster is a master that the fleet builds.
type CreatedSaltMaster struct {
	// Name is its host name. Default: `saltmaster`. A change replaces the master, and repoints
	// and restarts the minions.
	Name string `config:"name"`
	// States becomes /srv/salt, replacing what is there: up to 4 MiB in 5,000 files. In a
	// stack file it is a folder's path, from Pulumi.yaml. Default: none. A change restarts
	// nothing, and with `highstate` is applied to every minion.
	States fs.FS `config:"states"`
	// Pillar becomes /srv/pillar in the same way. It is kept secret. Default: none. A change
	// does the same.
	Pillar fs.FS `config:"pillar"`
	// Gitfs lists repositories of states, served as `base` and searched after `states`.
	// Default: none. A change restarts the master, and with `highstate` is applied to every
	// minion.
	Gitfs []GitRemote `config:"gitfs"`
	// GitPillar lists repositories of pillar, merged over `pillar`. Default: none. A change
	// does the same.
	GitPillar []GitRemote `config:"gitPillar"`
	// GitSSH is the login for those repositories. Required if one is reached by SSH. A change
	// restarts nothing.
	GitSSH *GitSSH `config:"gitSsh"`
	// Config is more of the master's configuration. Default: none. A change restarts the
	// master, and with `highstate` applies that to every minion.
	Config pulumi.Map `config:"config"`
	// Machine takes the instance type, image, disk and cloud-config that it leaves out from
	// the minions'. Its security groups and instance profile are its own.
	Machine `config:",squash"`
}

// SaltMasterSSH is the way in to a master of the user's.
type SaltMasterSSH struct {
	SSHLogin `config:",squash"`
	// Bastion is a host to go through. Default: the network's, if it has one. A change
	// restarts nothing.
	Bastion *SSHLogin `config:"bastion"`
	// Direct dials the master without the network's bastion. Default: `false`. A change
	// restarts nothing.
	Direct bool `config:"direct"`
}

// SaltStandby is a further master of the user's.
type SaltStandby struct {
	// Host is the address at which minions reach it. Required. A change restarts the minions.
	Host pulumi.StringInput `config:"host"`
	// SSH is its login. All but the host and its key default to the first master's. Required
	// if, and only if, the first master has one. A change restarts nothing.
	SSH *SaltMasterSSH `config:"ssh"`
}

// GitRemote is a branch that serves as Salt's base environment.
type GitRemote struct {
	// URL is an https, ssh or file URL, or `user@host:path`. Required. A change restarts the
	// master.
	URL string `config:"url"`
	// Branch is the branch to serve. Default: `main`. A change restarts the master.
	Branch string `config:"branch"`
	// Root is the folder to serve. Default: the whole repository. A change restarts the
	// master.
	Root string `config:"root"`
}

// GitSSH is how a master logs in to git servers.
type GitSSH struct {
	// PrivateKey is the text of a deploy key. It is kept secret. Required. A change restarts
	// nothing.
	PrivateKey pulumi.StringInput `config:"privateKey"`
	// KnownHosts holds the servers' keys, as ssh-keyscan prints them. Required. A change
	// restarts nothing.
	KnownHosts pulumi.StringInput `config:"knownHosts"`
}

const maxStandbys = 8

func (m SaltMaster) resolve(at check.Field, minions Machine) SaltMaster {
	switch {
	case m.Create:
		at.Require(m.Host == nil && m.SSH == nil && m.Finger == nil && len(m.Failover) == 0,
			"host, ssh, finger and failover are for your own master, and cannot go with create")
		m.CreatedSaltMaster = m.CreatedSaltMaster.resolve(at, minions)
		return m
	case m.Host == nil:
		at.Failf("is required: set create to true for a new master, or host to the address of yours")
		return m
	}
	at.Require(reflect.ValueOf(m.CreatedSaltMaster).IsZero(),
		"name, states, pillar, git, config and machine settings are for a master with create, and cannot go with host")
	m.Host = at.At("host").Optional(m.Host, check.Address)
	at.At("finger").Require(m.Finger != nil || m.SSH != nil,
		"is required without ssh, so that minions trust only your master: copy master.pub's line from `salt-key -F`")
	m.Finger = at.At("finger").Optional(m.Finger, masterFinger)
	first := m.SSH
	if first != nil {
		m.SSH = first.resolve(at.At("ssh"), m.Host)
	}
	at.At("failover").EntriesUpTo(len(m.Failover), maxStandbys)
	m.Failover = slices.Clone(m.Failover)
	for i, standby := range m.Failover {
		m.Failover[i] = standby.resolve(at.At("failover").Index(i), first)
	}
	return m
}

func (s SaltStandby) resolve(at check.Field, first *SaltMasterSSH) SaltStandby {
	s.Host = at.At("host").Required(s.Host, check.Address, "the address at which minions reach this master")
	at.At("ssh").Require((s.SSH == nil) == (first == nil), "must be given for every master or for none, because each accepts keys for itself")
	if s.SSH != nil && first != nil {
		ssh := *s.SSH
		ssh.User, ssh.Port = cmp.Or(ssh.User, first.User), cmp.Or(ssh.Port, first.Port)
		ssh.PrivateKey = or(ssh.PrivateKey, first.PrivateKey)
		if ssh.Bastion == nil && !ssh.Direct {
			ssh.Bastion, ssh.Direct = first.Bastion, first.Direct
		}
		s.SSH = ssh.resolve(at.At("ssh"), s.Host)
	}
	return s
}

func (s SaltMasterSSH) resolve(at check.Field, host pulumi.StringInput) *SaltMasterSSH {
	s.Host = or(s.Host, host)
	s.SSHLogin = s.SSHLogin.resolve(at)
	if s.Bastion != nil {
		at.At("direct").Require(!s.Direct, "cannot go with bastion")
		s.Bastion = new(s.Bastion.resolve(at.At("bastion")))
	}
	return &s
}

var hexPair = regexp.MustCompile(`..`)

// masterFinger returns the one spelling that a minion accepts.
func masterFinger(text string) (string, error) {
	digits, err := check.Hex(64, "a SHA-256 fingerprint")(strings.TrimPrefix(strings.TrimSpace(text), "master.pub:"))
	return strings.Join(hexPair.FindAllString(digits, -1), ":"), err
}

var reservedMasterConfig = []reservation{
	{"id", "it is the host name"},
	{"user", "the master's files belong to salt"},
	{"pki_dir", "Muster keeps the keys in the usual place"},
	{"keys.cache_driver", "Muster manages keys as files"},
	{"publish_port", "the firewall opens the usual ports"},
	{"ret_port", "the firewall opens the usual ports"},
}

func (c CreatedSaltMaster) resolve(at check.Field, minions Machine) CreatedSaltMaster {
	c.Name = at.At("name").Text(cmp.Or(c.Name, "saltmaster"), hostName)
	c.Machine = c.Machine.resolve(at, minions)
	at.At("spot").Require(!c.Spot, "is not for the master, which AWS could then take away at any time")
	checkFolder(at.At("states"), c.States)
	checkFolder(at.At("pillar"), c.Pillar)
	c.Gitfs = resolveRemotes(at.At("gitfs"), c.Gitfs)
	c.GitPillar = resolveRemotes(at.At("gitPillar"), c.GitPillar)
	if c.GitSSH != nil {
		c.GitSSH = &GitSSH{
			PrivateKey: at.At("gitSsh").At("privateKey").Required(c.GitSSH.PrivateKey, check.PrivateKey, "the text of a deploy key"),
			KnownHosts: at.At("gitSsh").At("knownHosts").Required(c.GitSSH.KnownHosts, check.KnownHosts, "the git servers' host keys"),
		}
	}
	at.At("gitSsh").Require(c.GitSSH != nil || !slices.ContainsFunc(slices.Concat(c.Gitfs, c.GitPillar), GitRemote.usesSSH),
		"is required for a repository that is reached by SSH")
	reserve(at.At("config"), c.Config, reservedMasterConfig)
	if len(c.Gitfs) > 0 {
		reserve(at.At("config"), c.Config, []reservation{{"gitfs_remotes", "gitfs sets it"}})
	}
	if len(c.GitPillar) > 0 {
		reserve(at.At("config"), c.Config, []reservation{{"ext_pillar", "gitPillar sets it"}})
	}
	return c
}

func checkFolder(at check.Field, files fs.FS) {
	if files != nil {
		_, err := folder.Pack(files)
		at.Require(err == nil, "%v", err)
	}
}

var (
	gitBranch = check.Match(`\w[\w./+-]*`, "the name of a branch")
	gitRoot   = check.Match(`[\w. /+-]*`, "a folder within the repository")
	scpStyle  = regexp.MustCompile(`^\w[\w.-]*@\w[\w.-]*:[\w./~-]+$`)
)

func resolveRemotes(at check.Field, remotes []GitRemote) []GitRemote {
	at.EntriesUpTo(len(remotes), maxListed)
	var resolved []GitRemote
	for i, remote := range remotes {
		resolved = append(resolved, GitRemote{
			URL:    at.Index(i).At("url").Text(remote.URL, gitURL),
			Branch: at.Index(i).At("branch").Text(cmp.Or(remote.Branch, "main"), gitBranch),
			Root:   strings.Trim(at.Index(i).At("root").Text(remote.Root, gitRoot), "/"),
		})
	}
	return resolved
}

func gitURL(text string) (string, error) {
	switch text = strings.TrimSpace(text); {
	case scpStyle.MatchString(text):
		return text, nil
	case strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "git://"):
		return "", errors.New("must use https or ssh: states run as root, and nothing else would check them")
	}
	return check.URL("https", "ssh", "file")(text)
}

func (r GitRemote) usesSSH() bool {
	return strings.HasPrefix(r.URL, "ssh://") || scpStyle.MatchString(r.URL)
}
