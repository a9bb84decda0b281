package hosts

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// rebootStatus is how systemd-nspawn exits when the host has asked to be rebooted.
const rebootStatus = 133

// host is one machine, running under systemd-nspawn on an overlay of the image.
type host struct {
	Machine
	dir    string
	cgroup Cgroup
	hung   bool

	extraFlags, extraEnv []string // for systemd-nspawn
	secondDisk           *os.File

	powerOff func() // shuts down in order and waits; nil while the power is off
}

func (h *host) root() string { return filepath.Join(h.dir, "root") }

func (h *host) create(ctx context.Context, image string, slow bool) error {
	files := map[string]string{
		"etc/resolv.conf":                      "nameserver " + Gateway + "\n",
		"var/lib/cloud/seed/nocloud/meta-data": fmt.Sprintf("instance-id: %s\nlocal-hostname: %s\n", h.ID, h.Name),
		"var/lib/cloud/seed/nocloud/user-data": string(h.UserData),
	}
	if slow {
		maps.Copy(files, delays(h.BootTime))
	}
	for _, dir := range []string{"root", "work"} {
		if err := os.MkdirAll(filepath.Join(h.dir, dir), 0o755); err != nil {
			return err
		}
	}
	for name, content := range files {
		path := filepath.Join(h.dir, "disk", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	// volatile skips fsync, which dpkg calls a lot. No host outlives a crash of the machine anyway.
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s/disk,workdir=%[2]s/work,volatile", image, h.dir)
	if err := unix.Mount("overlay", h.root(), "overlay", 0, options); err != nil {
		return fmt.Errorf("mounting the disk: %w", err)
	}
	if err := h.fitExtras(ctx); err != nil {
		return err
	}
	return plugIn(ctx, h.Machine)
}

// setPower starts the host or shuts it down, unless it is in that state already.
func (h *host) setPower(ctx context.Context, on bool) {
	if !on && h.powerOff != nil {
		_ = h.cgroup.set("cgroup.freeze", "0") // fails if the host has halted itself
		h.powerOff()
		h.powerOff, h.hung = nil, false
	}
	if on && h.powerOff == nil {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		done := make(chan struct{})
		h.powerOff = func() { cancel(); <-done }
		go func(id string) {
			defer close(done)
			var exit *exec.ExitError
			err := h.boot(ctx, id)
			for errors.As(err, &exit) && exit.ExitCode() == rebootStatus {
				err = h.boot(ctx, id)
			}
			log.Printf("%s is off: %v", id, err)
		}(h.ID)
	}
}

// boot runs the host until it halts.
func (h *host) boot(ctx context.Context, id string) (err error) {
	defer func() { err = errors.Join(err, h.cgroup.Remove()) }()
	cgroup, err := h.cgroup.Open()
	if err != nil {
		return err
	}
	defer cgroup.Close()

	cmd := exec.CommandContext(ctx, "systemd-nspawn", "--boot", "--quiet", "--register=no", "--keep-unit",
		"--machine="+id, "--directory="+h.root(), "--network-namespace-path=/run/netns/"+id,
		"--console=read-only", // systemd blocks once a console that nobody reads is full
		"--resolv-conf=off", "--timezone=off", "--link-journal=no")
	cmd.Env = append(os.Environ(), "SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1")
	cmd.Args, cmd.Env = append(cmd.Args, h.extraFlags...), append(cmd.Env, h.extraEnv...)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(cgroup.Fd())}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 30 * time.Second
	return cmd.Run()
}

func (h *host) destroy(ctx context.Context) error {
	_ = h.cgroup.set("cgroup.kill", "1") // nobody will read this disk again, so skip the orderly shutdown
	h.setPower(ctx, false)
	h.secondDisk.Close() // harmless if there is none
	return errors.Join(unplug(ctx, h.Machine), unix.Unmount(h.root(), unix.MNT_DETACH), os.RemoveAll(h.dir))
}

// hostname is the name that the host has given itself, or the cloud's until it has.
func (h *host) hostname() string {
	if name, err := os.ReadFile(filepath.Join(h.root(), "etc/hostname")); err == nil && len(name) > 0 {
		return strings.TrimSpace(string(name))
	}
	return h.Name
}
