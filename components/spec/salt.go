package spec

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/check"
)

// SaltMinionFleetArgs describes Salt minions on EC2, and their master.
type SaltMinionFleetArgs struct {
	// Count is the number of names, from 0 to 1,000. Default: `1`. A change adds or removes
	// the last minions. A key is deleted before its machine, if the fleet can log in to the
	// master.
	Count *int `config:"count"`
	// NamePrefix starts each minion's host name and id, as in `minion00`. Default: `minion`. A
	// change replaces every minion.
	NamePrefix string `config:"namePrefix"`
	// Retired names minions to leave out, without renumbering the rest. Default: none. A
	// change removes or adds those minions, as `count` does.
	Retired []string `config:"retired"`
	// Version is the exact Salt release, 3006.0 or later, at which the packages are held.
	// Quote it in a stack file. Default: `3008.7`. A change upgrades or downgrades in place,
	// and restarts a created master and then the minions.
	Version string `config:"version"`
	// Repository is the apt repository that the packages come from.
	Repository SaltRepository `config:"repository"`
	// Bootstrap installs with salt-bootstrap instead of from `repository`. Default: none. A
	// change reinstalls nothing: it serves later machines and the next `version`.
	Bootstrap *SaltBootstrap `config:"bootstrap"`
	// Master is the master to build or to join. Required. A change of master repoints and
	// restarts the minions.
	Master SaltMaster `config:"master"`
	// Grains are grains for every minion. Default: none. A change restarts the minions.
	Grains pulumi.Map `config:"grains"`
	// MinionConfig is more of the minions' configuration, apart from their id, master, ports
	// and keys. Default: none. A change restarts the minions.
	MinionConfig pulumi.Map `config:"minionConfig"`
	// Highstate applies the highstate to new and changed minions. A failed state fails `up`,
	// by its id. It needs `master.create` or `master.ssh`. Default: `false`. A change to
	// `true` applies it to every minion.
	Highstate bool `config:"highstate"`

	// Machine is the minions' kind of machine.
	Machine `config:",squash"`
	AWS     `config:",squash"`
	Hosts   `config:",squash"`
}

// SaltRepository is the Salt Project's apt repository, or a mirror of it.
type SaltRepository struct {
	// URL is the address of a repository with the suite stable and the component main.
	// Default: the Salt Project's. A change reinstalls nothing.
	URL string `config:"url"`
	// KeyURL is the address of its signing key. Default: the Salt Project's. A change
	// reinstalls nothing.
	KeyURL string `config:"keyUrl"`
	// KeyFingerprint is the fingerprint of the only key that may sign it. Default: the Salt
	// Project's. A change reinstalls nothing.
	KeyFingerprint string `config:"keyFingerprint"`
}

// SaltBootstrap is a release of the salt-bootstrap script.
type SaltBootstrap struct {
	// URL is the address of bootstrap-salt.sh. Required. A change reinstalls nothing.
	URL string `config:"url"`
	// SHA256 is its digest; any other file is not run. Required. A change reinstalls nothing.
	SHA256 string `config:"sha256"`
	// Args are options for the script, such as `-R` and a mirror. Default: none. A change
	// reinstalls nothing.
	Args []string `config:"args"`
}

const maxMinions = 1000

// Validate returns every mistake that can be seen without deploying, each with
// the path of its field.
func (a *SaltMinionFleetArgs) Validate() error {
	_, err := a.Resolve()
	return err
}

// Resolve is Validate that also returns a copy with the defaults filled in and
// each value in its canonical form.
func (a *SaltMinionFleetArgs) Resolve() (SaltMinionFleetArgs, error) {
	var r SaltMinionFleetArgs
	if a != nil {
		r = *a
	}
	at := check.Root()
	r.resolveNames(at)
	r.Version = at.At("version").Text(cmp.Or(r.Version, "3008.7"), saltVersion)
	if r.Bootstrap == nil {
		r.Repository = r.Repository.resolve(at.At("repository"))
	} else {
		at.At("repository").Require(r.Repository == SaltRepository{}, "cannot go with bootstrap, which takes a mirror in its args")
		r.Bootstrap = new(r.Bootstrap.resolve(at.At("bootstrap")))
	}
	r.Machine = r.Machine.resolve(at, defaultMachine)
	r.AWS = r.AWS.resolve(at)
	r.Hosts = r.Hosts.resolve(at)
	r.Master = r.Master.resolve(at.At("master"), r.Machine)

	names := r.MinionNames()
	r.Network.room(at.At("network"), len(names)+1)
	at.At("master").At("name").Require(!slices.Contains(names, r.Master.Name), "is also a minion's name")
	at.At("highstate").Require(!r.Highstate || r.Master.Create || r.Master.SSH != nil,
		"needs master.create or master.ssh, because it is run from the master")
	reserve(at.At("minionConfig"), r.MinionConfig, reservedMinionConfig)
	return r, at.Err()
}

// Minions yields each minion's number and name, for resolved arguments.
func (a *SaltMinionFleetArgs) Minions() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for number := range *cmp.Or(a.Count, new(0)) {
			name := fmt.Sprintf("%s%02d", a.NamePrefix, number)
			if !slices.Contains(a.Retired, name) && !yield(number, name) {
				return
			}
		}
	}
}

// MinionNames returns just the names that Minions yields.
func (a *SaltMinionFleetArgs) MinionNames() []string {
	var names []string
	for _, name := range a.Minions() {
		names = append(names, name)
	}
	return names
}

var hostName = check.Match(`[a-z]([a-z0-9-]{0,48}[a-z0-9])?`, "a host name of up to 50 lower-case letters, digits and dashes")
var namePrefix = check.Match(`[a-z][a-z0-9-]{0,49}`, "up to 50 lower-case letters, digits and dashes, starting with a letter")

func (a *SaltMinionFleetArgs) resolveNames(at check.Field) {
	a.NamePrefix = at.At("namePrefix").Text(cmp.Or(a.NamePrefix, "minion"), namePrefix)
	a.Count = new(*cmp.Or(a.Count, new(1)))
	retired := a.Retired
	a.Retired = nil
	if !at.At("count").Between(*a.Count, 0, maxMinions) || !at.At("retired").EntriesUpTo(len(retired), maxMinions) {
		a.Count = new(0)
		return
	}
	all := a.MinionNames()
	a.Retired = at.At("retired").Texts(retired, func(name string) (string, error) {
		if name = strings.TrimSpace(name); !slices.Contains(all, name) {
			return "", fmt.Errorf("%q is not among the fleet's %d names, which start at %s00", name, len(all), a.NamePrefix)
		}
		return name, nil
	})
}

var saltRelease = check.Match(`\d{4}\.\d{1,3}(-\d{1,3})?`, `an exact Salt release such as "3008.7"`)

func saltVersion(text string) (string, error) {
	version, err := saltRelease(strings.TrimPrefix(strings.TrimSpace(text), "v"))
	switch {
	case err != nil:
		return "", err
	case version < "3006":
		return "", fmt.Errorf("must be 3006.0 or later: the Salt Project no longer serves %s", version)
	case version == "3006.7":
		return "", fmt.Errorf("%s refuses keys over a final newline; use a later release", version)
	}
	return version, nil
}

var webURL = check.URL("https", "http")

func (r SaltRepository) resolve(at check.Field) SaltRepository {
	const vendor = "https://packages.broadcom.com/artifactory"
	return SaltRepository{
		URL:    at.At("url").Text(cmp.Or(r.URL, vendor+"/saltproject-deb"), webURL),
		KeyURL: at.At("keyUrl").Text(cmp.Or(r.KeyURL, vendor+"/api/security/keypair/SaltProjectKey/public"), webURL),
		KeyFingerprint: strings.ToUpper(at.At("keyFingerprint").Text(
			cmp.Or(r.KeyFingerprint, "10857FFDD3F91EAE577A21D664CBBC8173D76B3F"), check.Hex(40, "an OpenPGP fingerprint"))),
	}
}

func (b SaltBootstrap) resolve(at check.Field) SaltBootstrap {
	b.URL = at.At("url").Text(b.URL, webURL)
	b.SHA256 = at.At("sha256").Text(b.SHA256, sha256Digest)
	for i, arg := range b.Args {
		at.At("args").Index(i).Text(arg, check.AnyText)
		at.At("args").Index(i).Require(arg != "-I" && arg != "-l", "%s would leave downloads unchecked", arg)
		at.At("args").Index(i).Require(!slices.Contains([]string{"-A", "-i", "-j", "-J"}, arg), "%s would overwrite the fleet's configuration", arg)
	}
	return b
}

// A reservation is a key of Salt's configuration that the user cannot set, and why.
type reservation struct{ key, reason string }

var reservedMinionConfig = []reservation{
	{"id", "it is the host name"},
	{"master", "use master.host"},
	{"master_type", "use master.failover"},
	{"master_finger", "use master.finger"},
	{"grains", "use grains"},
	{"hash_type", "the master's fingerprint is SHA-256"},
	{"pki_dir", "Muster makes the minion's key in the usual place"},
	{"master_port", "Muster checks the usual ports"},
	{"publish_port", "Muster checks the usual ports"},
}

func reserve(at check.Field, config pulumi.Map, reserved []reservation) {
	for _, r := range reserved {
		_, set := config[r.key]
		at.At(r.key).Require(!set, "cannot be set here: %s", r.reason)
	}
}
