package step

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/pulumi/pulumi-command/sdk/go/command/remote"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// directTimeout bounds a whole direct run, which only starts something.
const directTimeout = 15 * time.Second

type dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// runDirectly runs a command over a step's connection, but from this program, and in one try.
func runDirectly(ctx context.Context, to remote.Connection, command, stdin string) (err error) {
	ctx, hangUp := context.WithTimeout(ctx, directTimeout)
	defer hangUp()
	var via dialer = new(net.Dialer)
	if to.Proxy != nil {
		if via, err = logIn(ctx, via, *to.Proxy); err != nil {
			return err
		}
	}
	client, err := logIn(ctx, via, remote.ProxyConnection{Host: to.Host, Port: to.Port, User: to.User, PrivateKey: to.PrivateKey, HostKey: to.HostKey})
	if err != nil {
		return err
	}
	session, err := client.NewSession()
	if err != nil {
		return err
	}
	session.Stdin = strings.NewReader(stdin)
	return session.Run(command)
}

// logIn returns a client that lasts as long as the context.
func logIn(ctx context.Context, via dialer, hop remote.ProxyConnection) (*ssh.Client, error) {
	hostKey, _, _, _, err := ssh.ParseAuthorizedKey([]byte(*hop.HostKey))
	if err != nil {
		return nil, err
	}
	address := net.JoinHostPort(hop.Host, fmt.Sprint(*hop.Port))
	wire, err := dial(ctx, via, "tcp", address)
	if err != nil {
		return nil, err
	}
	connection, channels, requests, err := ssh.NewClientConn(wire, address, &ssh.ClientConfig{
		User:            *hop.User,
		Auth:            []ssh.AuthMethod{ssh.PublicKeysCallback(func() ([]ssh.Signer, error) { return signers(ctx, hop.PrivateKey) })},
		HostKeyCallback: ssh.FixedHostKey(hostKey), HostKeyAlgorithms: []string{hostKey.Type()},
	})
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(connection, channels, requests), nil
}

// signers returns the key, or without one the SSH agent's.
func signers(ctx context.Context, key *string) ([]ssh.Signer, error) {
	if key != nil {
		signer, err := ssh.ParsePrivateKey([]byte(*key))
		return []ssh.Signer{signer}, err
	}
	socket, err := dial(ctx, new(net.Dialer), "unix", os.Getenv("SSH_AUTH_SOCK"))
	if err != nil {
		return nil, err
	}
	return agent.NewClient(socket).Signers()
}

// dial returns a connection that is closed when the context ends.
func dial(ctx context.Context, via dialer, network, address string) (net.Conn, error) {
	wire, err := via.DialContext(ctx, network, address)
	if err == nil {
		context.AfterFunc(ctx, func() { _ = wire.Close() })
	}
	return wire, err
}
