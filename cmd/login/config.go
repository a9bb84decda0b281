package main

import (
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/muster/muster/internal/sshconfig"
)

// bastionAlias has a dot, which no node's name has.
const bastionAlias = "its.bastion"

// files returns what ssh reads, by name, and adds the private keys to the agent.
func (n node) files(keys agent.Agent) (map[string]string, error) {
	files := map[string]string{}
	add := func(alias string, hop connection) error {
		files["config"] += fmt.Sprintf(sshconfig.Entry, alias, hop.Host, hop.Port, hop.User, alias)
		files[alias+".known_hosts"] = alias + " " + strings.TrimSpace(hop.HostKey) + "\n"
		if hop.PrivateKey == "" {
			return nil // a bastion of the user's, which takes the user's own keys
		}
		key, err := ssh.ParseRawPrivateKey([]byte(hop.PrivateKey))
		if err != nil {
			return fmt.Errorf("the key for %s: %w", hop.Host, err)
		}
		signer, err := ssh.NewSignerFromKey(key)
		if err != nil {
			return fmt.Errorf("the key for %s: %w", hop.Host, err)
		}
		// Given a public key for an identity, ssh asks the agent to sign.
		files[alias+".key"] = string(ssh.MarshalAuthorizedKey(signer.PublicKey()))
		files["config"] += "  IdentityAgent agent\n  IdentityFile " + alias + ".key\n  IdentitiesOnly yes\n"
		return keys.Add(agent.AddedKey{PrivateKey: key})
	}
	if err := add(n.name, n.connection); err != nil {
		return nil, err
	}
	files["config"] += "  HostKeyAlgorithms ssh-ed25519\n"
	if n.Proxy == nil {
		return files, nil
	}
	files["config"] += "  ProxyJump " + bastionAlias + "\n"
	return files, add(bastionAlias, *n.Proxy)
}
