package instance

import (
	"context"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Enter moves the calling goroutine into the lab's network for good, and with it whatever it starts or executes.
// The caller holds the Lock.
func (l Lab) Enter(ctx context.Context) error {
	pid, err := l.serverPID(ctx)
	if err != nil {
		return err
	}
	network, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", pid))
	if err != nil {
		return err
	}
	defer network.Close()

	runtime.LockOSThread() // namespaces belong to threads
	if err := unix.Setns(int(network.Fd()), unix.CLONE_NEWNET); err != nil {
		return fmt.Errorf("entering the lab's network: %w", err)
	}
	// The lab's name server replaces the machine's, in mounts that only this thread sees.
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("copying the mounts: %w", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("detaching the mounts: %w", err)
	}
	if err := unix.Mount(l.Path("resolv.conf"), "/etc/resolv.conf", "", unix.MS_BIND, ""); err != nil {
		return fmt.Errorf("replacing /etc/resolv.conf: %w", err)
	}
	return nil
}
