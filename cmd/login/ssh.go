package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// ssh runs in a temporary folder that holds only what is public. The key is served by
// an agent in this process, to the nodes' entries alone: a bastion keeps the user's agent.
func (n node) ssh(ctx context.Context, command []string) error {
	key, err := ssh.ParseRawPrivateKey([]byte(n.SSHPrivateKey))
	if err != nil {
		return fmt.Errorf("%s.sshPrivateKey: %w", n.output, err)
	}
	signer, err := ssh.NewSignerFromKey(key)
	if err != nil {
		return fmt.Errorf("%s.sshPrivateKey: %w", n.output, err)
	}
	folder, err := os.MkdirTemp("", "muster-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", filepath.Join(folder, "agent"))
	if err != nil {
		return err
	}
	defer listener.Close()

	write := func(name, text string) error { return os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600) }
	keys := agent.NewKeyring()
	if err := errors.Join(
		keys.Add(agent.AddedKey{PrivateKey: key}),
		write("config", strings.ReplaceAll(n.SSHConfig, "  IdentityFile ", "  IdentityAgent agent\n  IdentityFile ")),
		write(n.knownHostsFile, n.KnownHosts),
		// Given a public key for an identity, ssh asks the agent to sign.
		write(n.identityFile, string(ssh.MarshalAuthorizedKey(signer.PublicKey()))),
	); err != nil {
		return err
	}
	go serve(listener, keys)

	client := exec.CommandContext(ctx, "ssh", append([]string{"-F", "config", n.name}, command...)...)
	client.Dir, client.Stdin, client.Stdout, client.Stderr = folder, os.Stdin, os.Stdout, os.Stderr
	// Killed outright, ssh would leave the terminal raw.
	client.Cancel = func() error { return client.Process.Signal(syscall.SIGTERM) }
	return client.Run()
}

func serve(listener net.Listener, keys agent.Agent) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer connection.Close()
			_ = agent.ServeAgent(keys, connection) // ends with an error when ssh hangs up
		}()
	}
}
