package main

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/crypto/ssh/agent"
)

// ssh runs in a temporary folder that holds only what is public. The private keys are
// served by an agent in this process.
func (n node) ssh(ctx context.Context, command []string) error {
	keys := agent.NewKeyring()
	files, err := n.files(keys)
	if err != nil {
		return err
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

	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			return err
		}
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
