package main

import (
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

//go:embed node.sh
var nodeScript string

// certificates is where an install leaves what later commands need, so they fail on a boot node that has lost it.
const certificates = "cfc-certs"

func (c cluster) install() error {
	if err := c.issueCertificate(); err != nil {
		return err
	}
	return c.onNodes("join", c.nodes())
}

// change runs the function on nodes that hosts lists in one of the sections.
func (c cluster) change(function, addresses string, sections ...string) error {
	if _, err := os.Stat(filepath.Join(c.dir, certificates)); err != nil {
		return fmt.Errorf("no cluster was installed from this folder: %w", err)
	}
	for address := range strings.SplitSeq(addresses, ",") {
		if !slices.ContainsFunc(sections, func(section string) bool { return slices.Contains(c.hosts[section], address) }) {
			return fmt.Errorf("%q is not under %q in hosts", address, sections)
		}
	}
	return c.onNodes(function, strings.Split(addresses, ","))
}

// onNodes calls a function of node.sh on each node. As with Ansible, one that cannot be reached fails the run.
func (c cluster) onNodes(function string, addresses []string) error {
	login, err := c.login()
	if err != nil {
		return err
	}
	errs := make([]error, len(addresses))
	var running sync.WaitGroup
	for i, address := range addresses {
		running.Go(func() {
			if err := runAsRoot(address, login, c.variables(address)+nodeScript+function+"\n"); err != nil {
				errs[i] = fmt.Errorf("[%s]: %w", address, err)
			}
		})
	}
	running.Wait()
	return errors.Join(errs...)
}

func (c cluster) variables(address string) string {
	var roles []string
	for role, addresses := range c.hosts {
		if slices.Contains(addresses, address) {
			roles = append(roles, role)
		}
	}
	slices.Sort(roles)
	certificate, _ := os.ReadFile(filepath.Join(c.dir, adminFile))
	key, _ := os.ReadFile(filepath.Join(c.dir, adminKeyFile))
	var text strings.Builder
	for name, value := range map[string]string{
		"roles": strings.Join(roles, " "), "masters": strings.Join(c.hosts["master"], " "), "repository": c.config.Repository,
		"private_registry": strconv.FormatBool(c.config.PrivateRegistry),
		"user":             c.config.DockerUser, "password": c.config.DockerPassword, "credentials": string(certificate) + string(key),
	} {
		fmt.Fprintf(&text, "%s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
	}
	return text.String()
}

var knownHostsOption = regexp.MustCompile(`UserKnownHostsFile=(\S+)`)

// login checks host keys only if Ansible is told to, since the original's configuration turns that off.
func (c cluster) login() (*ssh.ClientConfig, error) {
	file := filepath.Join(c.dir, "ssh_key")
	if info, err := os.Stat(file); err == nil && info.Mode().Perm()&0o077 != 0 {
		return nil, errors.New("permissions for ssh_key are too open")
	}
	key, readErr := os.ReadFile(file)
	signer, err := ssh.ParsePrivateKey(key)
	if err := errors.Join(readErr, err); err != nil {
		return nil, fmt.Errorf("ssh_key: %w", err)
	}
	login := &ssh.ClientConfig{
		User: c.config.User, Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, Timeout: 10 * time.Second,
		HostKeyCallback: ssh.InsecureIgnoreHostKey(), HostKeyAlgorithms: []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256},
	}
	if strings.EqualFold(os.Getenv("ANSIBLE_HOST_KEY_CHECKING"), "true") {
		option := knownHostsOption.FindStringSubmatch(os.Getenv("ANSIBLE_SSH_ARGS"))
		if option == nil {
			return nil, errors.New("host key verification failed: no host is known")
		}
		login.HostKeyCallback, err = knownhosts.New(option[1])
	}
	return login, err
}

func runAsRoot(address string, login *ssh.ClientConfig, script string) error {
	client, err := ssh.Dial("tcp", net.JoinHostPort(address, "22"), login)
	if err != nil {
		return fmt.Errorf("UNREACHABLE! %w", err)
	}
	defer client.Close()
	session, err := client.NewSession()
	if err != nil {
		return err
	}
	session.Stdin = strings.NewReader(script)
	if out, err := session.CombinedOutput("sudo --non-interactive bash"); err != nil {
		return fmt.Errorf("FAILED! %w\n%s", err, out)
	}
	return nil
}
