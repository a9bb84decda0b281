package hosts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/muster/muster/lab/internal/profile"
	"github.com/muster/muster/lab/internal/sh"
)

// Cloud is a source of machines.
type Cloud interface {
	// Machines lists those that exist now.
	Machines(ctx context.Context) ([]Machine, error)
	// Terminate deletes a machine as if from the cloud's console. It ignores other clouds' IDs.
	Terminate(ctx context.Context, id string) error
}

// Fleet keeps the hosts and their firewalls in step with the clouds.
type Fleet struct {
	dir, image string
	cgroup     Cgroup
	clouds     []Cloud

	mu      sync.Mutex
	hosts   map[string]*host
	ruleset string // as last loaded

	balancers map[string]*balancer
	named     atomic.Pointer[[]Machine] // the same, for Resolve
}

// NewFleet takes over the caller's network and mount namespaces, which must be the lab's own.
// dir holds the lab's state.
func NewFleet(ctx context.Context, lab, dir, image string, clouds ...Cloud) (*Fleet, error) {
	// systemd-nspawn is to see neither the machine's systemd nor its version 1 control groups.
	err := errors.Join(
		unix.Mount("tmpfs", "/run", "tmpfs", 0, "mode=755"),
		unix.Mount(unifiedHierarchy(), cgroupMount, "", unix.MS_BIND, ""))
	if err != nil {
		return nil, fmt.Errorf("mounting /run and the control groups: %w", err)
	}
	fleet := &Fleet{dir: dir, image: image, cgroup: LabCgroup(lab), clouds: clouds, hosts: map[string]*host{}}
	fleet.balancers = map[string]*balancer{}
	return fleet, setUpCentre(ctx)
}

// Reconcile returns once every machine's host is booting behind its firewall, and every other host is gone.
func (f *Fleet) Reconcile(ctx context.Context) error {
	if profile.HostsOff.OnIn(f.dir) {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // a caller that hangs up must not leave half a host
	f.mu.Lock()
	defer f.mu.Unlock()

	wanted := map[string]Machine{}
	for _, cloud := range f.clouds {
		machines, err := cloud.Machines(ctx)
		if err != nil {
			return err
		}
		for _, m := range machines {
			wanted[m.ID] = m
		}
	}

	errs := []error{f.reconcileBalancers(ctx, wanted)}
	for id, h := range f.hosts {
		if _, ok := wanted[id]; !ok {
			delete(f.hosts, id)
			errs = append(errs, h.destroy(ctx))
		}
	}
	for id, m := range wanted {
		if f.hosts[id] == nil {
			h := &host{Machine: m, dir: filepath.Join(f.dir, "hosts", id), cgroup: f.cgroup.Child(id)}
			if err := h.create(ctx, f.image, profile.Latency.OnIn(f.dir)); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", id, err))
				continue
			}
			f.hosts[id] = h
		}
		errs = append(errs, f.hosts[id].growDisk(m.SecondDiskGB))
		f.hosts[id].Machine = m
		f.hosts[id].setPower(ctx, m.Running)
	}
	return errors.Join(append(errs, f.loadFirewall(ctx))...)
}

func (f *Fleet) loadFirewall(ctx context.Context) error {
	answering := f.balancerMachines()
	for _, id := range slices.Sorted(maps.Keys(f.hosts)) {
		if h := f.hosts[id]; h.Running && !h.hung {
			answering = append(answering, h.Machine)
		}
	}
	rules, err := ruleset(answering)
	if err != nil || rules == f.ruleset {
		return err
	}
	if err := sh.Feed(exec.CommandContext(ctx, "nft", "--file", "-"), rules); err != nil {
		return err
	}
	f.ruleset = rules
	return nil
}

// Status describes a host to the user.
type Status struct {
	Hostname, ID        string
	PrivateIP, PublicIP string
	State               string // Running, "hung" or "stopped"
}

// Running is the state of a host that can run commands.
const Running = "running"

// List returns the hosts, by name.
func (f *Fleet) List() []Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	var list []Status
	for _, h := range f.hosts {
		status := Status{h.hostname(), h.ID, h.PrivateIP.String(), "-", Running}
		if h.PublicIP.IsValid() {
			status.PublicIP = h.PublicIP.String()
		}
		if h.hung {
			status.State = "hung"
		} else if !h.Running {
			status.State = "stopped"
		}
		list = append(list, status)
	}
	slices.SortFunc(list, func(a, b Status) int {
		return cmp.Or(cmp.Compare(a.Hostname, b.Hostname), cmp.Compare(a.ID, b.ID))
	})
	return list
}
