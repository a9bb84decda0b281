package salt

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/folder"
	"github.com/muster/muster/internal/pki"
	"github.com/muster/muster/internal/scope"
	"github.com/muster/muster/internal/step"
)

var masterScript = step.NewScript("salt", "install_master")

// InstallMaster makes a machine the fleet's own master. Its key pair lives in the
// stack, so a rebuilt master is still the one that the minions trust.
func (i Installer) InstallMaster(machine step.Machine, key pki.Pair, origin scope.Origin) (Masters, error) {
	master := i.Args.Master
	states, err := pack(master.States)
	if err != nil {
		return Masters{}, fmt.Errorf("master.states: %w", err)
	}
	pillar, err := pack(master.Pillar)
	if err != nil {
		return Masters{}, fmt.Errorf("master.pillar: %w", err)
	}
	config := i.config(masterConfig(master.CreatedSaltMaster), master.Config)
	nodes, err := i.install("master", []step.Machine{machine}, step.Step{Script: masterScript, Values: []step.Value{
		config,
		step.Secret("PRIVATE_KEY", key.Private),
		step.Text("PUBLIC_KEY", key.Public),
		step.Text("STATES", states),
		step.Text("PILLAR", pulumi.ToSecret(pillar).(pulumi.StringOutput)),
		gitValues(master.CreatedSaltMaster),
	}}, false)
	if err != nil {
		return Masters{}, err
	}
	// The script has no use for the revision. It is there so that after a restart the
	// roster runs, and sees the minions come back.
	rosterValues := step.Join(step.Plain("PKI", "/etc/salt/pki/master"), step.Text("MASTER_REVISION", nodes[0].revision()))
	return Masters{
		Finger:    fingerOf(key.Public),
		addresses: pulumi.StringArray{machine.PrivateIP},
		controls:  []control{{nodes[0].host, nodes[0].installed, rosterValues}},
		// Salt does not support minions that are newer than their master.
		turn: origin.Later(nodes[0].installed.Resource),
		// The private key salts the digest, which is public, against guesses at pillar.
		content: step.Digest(key.Private, states, pillar, config.Assignment()),
	}, nil
}

func pack(files fs.FS) (pulumi.String, error) {
	if files == nil {
		return "", nil
	}
	packed, err := folder.Pack(files)
	return pulumi.String(packed), err
}

func masterConfig(master spec.CreatedSaltMaster) pulumi.Map {
	// From 3008 on the key files are named after the id.
	config := pulumi.Map{"id": pulumi.String(master.Name)}
	if len(master.Gitfs) > 0 {
		var remotes pulumi.Array
		for n, remote := range master.Gitfs {
			// A name of its own lets one repository serve twice, from different roots.
			remotes = append(remotes, gitRemote(remote.URL, "base", remote.Branch, "root", remote.Root, "name", fmt.Sprint("muster", n)))
		}
		config["gitfs_remotes"] = remotes
		config["fileserver_backend"] = pulumi.ToStringArray([]string{"roots", "gitfs"})
		// Otherwise every branch is an environment, and its top file joins the highstate.
		config["gitfs_saltenv_whitelist"] = pulumi.ToStringArray([]string{"base"})
	}
	if len(master.GitPillar) > 0 {
		var remotes pulumi.Array
		for n, remote := range master.GitPillar {
			remotes = append(remotes, gitRemote(remote.Branch+" "+remote.URL, "env", "base", "root", remote.Root, "name", fmt.Sprint("muster", n)))
		}
		config["ext_pillar"] = pulumi.Array{pulumi.Map{"git": remotes}}
	}
	return config
}

// gitRemote writes options, given as name and value, as Salt wants them: a list
// of mappings with one key each.
func gitRemote(remote string, options ...string) pulumi.Map {
	var list pulumi.Array
	for option := range slices.Chunk(options, 2) {
		list = append(list, pulumi.Map{option[0]: pulumi.String(option[1])})
	}
	return pulumi.Map{remote: list}
}

// gitValues returns the values for scripts/salt/git.sh.
func gitValues(master spec.CreatedSaltMaster) step.Value {
	var urls, branches []string
	for _, remote := range slices.Concat(master.Gitfs, master.GitPillar) {
		urls, branches = append(urls, remote.URL), append(branches, remote.Branch)
	}
	var login spec.GitSSH
	if master.GitSSH != nil {
		login = *master.GitSSH
	}
	return step.Join(
		step.List("GIT_URLS", pulumi.ToStringArray(urls)),
		step.List("GIT_BRANCHES", pulumi.ToStringArray(branches)),
		step.Flag("GIT_PILLAR", len(master.GitPillar) > 0),
		step.Secret("GIT_PRIVATE_KEY", login.PrivateKey),
		step.Text("GIT_KNOWN_HOSTS", login.KnownHosts),
	)
}
