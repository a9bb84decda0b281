package step

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/pulumi/pulumi-command/sdk/go/command/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

func TestADirectRunPinsBothHops(t *testing.T) {
	heard := make(chan string, 1)
	host, _ := newServer(t, func(request ssh.NewChannel) {
		session, requests, _ := request.Accept()
		exec := <-requests
		_ = exec.Reply(true, nil)
		stdin, _ := io.ReadAll(session)
		heard <- string(exec.Payload[4:]) + " < " + string(stdin)
		_, _ = session.SendRequest("exit-status", false, make([]byte, 4))
		session.Close()
	})
	bastion, bastionLogin := newServer(t, func(request ssh.NewChannel) {
		tunnel, _, _ := request.Accept()
		defer tunnel.Close()
		if wire, err := net.Dial("tcp", net.JoinHostPort(host.Host, strconv.Itoa(int(*host.Port)))); err == nil {
			defer wire.Close()
			go func() { _, _ = io.Copy(tunnel, wire) }()
			_, _ = io.Copy(wire, tunnel)
		}
	})
	run := func(hostKey *string, via *remote.ProxyConnection) error {
		to := remote.Connection{Host: host.Host, Port: host.Port, User: host.User, PrivateKey: host.PrivateKey, HostKey: hostKey, Proxy: via}
		return runDirectly(t.Context(), to, "cat", "secret")
	}

	keyring, socket := agent.NewKeyring(), filepath.Join(t.TempDir(), "agent")
	require.NoError(t, keyring.Add(agent.AddedKey{PrivateKey: bastionLogin}))
	serve(t, "unix", socket, func(wire net.Conn) { _ = agent.ServeAgent(keyring, wire) })
	t.Setenv("SSH_AUTH_SOCK", socket)
	keyless, impostor := bastion, bastion
	keyless.PrivateKey, impostor.HostKey = nil, host.HostKey

	for _, via := range []*remote.ProxyConnection{nil, &bastion, &keyless} {
		require.NoError(t, run(host.HostKey, via))
		assert.Equal(t, "cat < secret", <-heard)
		assert.ErrorContains(t, run(bastion.HostKey, via), "host key mismatch")
	}
	assert.ErrorContains(t, run(host.HostKey, &impostor), "host key mismatch")
	assert.Empty(t, heard)
}

// newServer returns the way in to an SSH server on loopback, and the key that it admits.
func newServer(t *testing.T, handle func(ssh.NewChannel)) (remote.ProxyConnection, ed25519.PrivateKey) {
	t.Helper()
	_, own := newKey(t)
	login, admitted := newKey(t)
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), admitted.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(own)
	address := serve(t, "tcp", "127.0.0.1:0", func(wire net.Conn) {
		if _, channels, _, err := ssh.NewServerConn(wire, config); err == nil {
			for request := range channels {
				go handle(request)
			}
		}
	}).(*net.TCPAddr)
	block, err := ssh.MarshalPrivateKey(login, "")
	require.NoError(t, err)
	return remote.ProxyConnection{
		Host: address.IP.String(), Port: new(float64(address.Port)), User: new("muster"),
		PrivateKey: new(string(pem.EncodeToMemory(block))), HostKey: new(string(ssh.MarshalAuthorizedKey(own.PublicKey()))),
	}, login
}

func newKey(t *testing.T) (ed25519.PrivateKey, ssh.Signer) {
	t.Helper()
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	signer, err := ssh.NewSignerFromKey(key)
	require.NoError(t, err)
	return key, signer
}

func serve(t *testing.T, network, address string, handle func(net.Conn)) net.Addr {
	t.Helper()
	listener, err := net.Listen(network, address)
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for wire, err := listener.Accept(); err == nil; wire, err = listener.Accept() {
			go handle(wire)
		}
	}()
	return listener.Addr()
}
