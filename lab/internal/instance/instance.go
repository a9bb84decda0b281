// Package instance runs one lab: a server in namespaces of its own, and a folder of state.
//
// Every process, mount and network device of a lab lives in the server's namespaces, so the kernel removes them
// all when the server ends, however it ends. A lab is up exactly when its socket answers.
package instance

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/lab/internal/hosts"
	"github.com/muster/muster/lab/internal/sh"
	"github.com/muster/muster/lab/internal/tools"
)

const stateDir = "/var/lib/muster-lab"

// The name becomes part of a socket's path, which has to be short.
var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,59}$`)

// Lab is one instance of the lab, which may or may not be up.
type Lab struct{ Name string }

// Select returns the lab of that name, or the checkout's own if the name is empty.
func Select(name, checkout string) (Lab, error) {
	if name == "" {
		digest := sha256.Sum256([]byte(checkout))
		name = fmt.Sprintf("checkout-%x", digest[:4])
	}
	if !validName.MatchString(name) {
		return Lab{}, fmt.Errorf("LAB_NAME %q must match %s", name, validName)
	}
	return Lab{name}, nil
}

// Path returns a path in the lab's folder of state.
func (l Lab) Path(elem ...string) string {
	return filepath.Join(stateDir, l.Name, filepath.Join(elem...))
}

// Lock keeps others from starting, changing or stopping a lab. One lock serves all labs: it is held briefly,
// and leaves no file behind.
func Lock() (*os.File, error) { return sh.Lock(stateDir) }

func (l Lab) dial(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", l.Path("socket"))
}

// serverPID asks the kernel who is behind the socket, which unlike a PID file cannot be out of date.
func (l Lab) serverPID(ctx context.Context) (int, error) {
	conn, err := l.dial(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	file, err := conn.(*net.UnixConn).File()
	if err != nil {
		return 0, err
	}
	defer file.Close()
	peer, err := unix.GetsockoptUcred(int(file.Fd()), unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(peer.Pid), nil
}

// Up starts the lab unless it is up. The caller holds the Lock.
func (l Lab) Up(ctx context.Context, t tools.Tools) error {
	if _, err := l.serverPID(ctx); err == nil {
		return nil
	}
	if _, err := os.Stat(l.Path()); err == nil {
		sh.Say("the lab has died, and its cloud with it: starting afresh, without the old stacks")
	}
	if err := errors.Join(l.Down(ctx), os.MkdirAll(l.Path(), 0o755)); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.Create(l.Path("log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cgroup, err := hosts.LabCgroup(l.Name).Child("server").Open()
	if err != nil {
		return err
	}
	defer cgroup.Close()

	sh.Say("starting %s", l.Name)
	server := exec.CommandContext(context.WithoutCancel(ctx), "unshare", "--net", "--pid", "--fork", "--kill-child",
		"--mount-proc", "tini", "--", self, "serve", t.Image, t.Conda, t.Kubernetes)
	server.Dir, server.Stdout, server.Stderr = "/", log, log
	server.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LAB_NAME=" + l.Name}
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true, UseCgroupFD: true, CgroupFD: int(cgroup.Fd())}
	if err := server.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Wait() }()
	for {
		select {
		case err := <-ended:
			output, _ := os.ReadFile(log.Name())
			return fmt.Errorf("the lab did not start: %w\n%s", err, output)
		case <-time.After(20 * time.Millisecond):
			if _, err := l.serverPID(ctx); err == nil {
				return nil
			}
		}
	}
}

// Down removes all that there is of the lab, dead or alive. The caller holds the Lock.
func (l Lab) Down(ctx context.Context) error {
	if pid, err := l.serverPID(ctx); err == nil {
		if err := unix.Kill(pid, unix.SIGKILL); err != nil {
			return err
		}
	}
	// This waits for the hosts' processes, so that none still writes to its disk.
	if err := hosts.LabCgroup(l.Name).Remove(); err != nil {
		return err
	}
	return os.RemoveAll(l.Path())
}
