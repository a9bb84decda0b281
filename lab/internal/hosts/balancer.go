package hosts

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Listeners holds a load balancer's targets, by the TCP port that leads to them.
type Listeners map[uint16][]Target

// Target is a place to which a load balancer sends connections.
type Target struct {
	Address, Check netip.AddrPort
	// A balancer that preserves clients' addresses gets only these through the target's firewall,
	Admits []netip.Prefix
	// and the target's own addresses not at all: its answer to itself never passes the balancer.
	Hairpin []netip.Addr
}

// balancer is a machine with a cable and a firewall like any other, that runs standin/balancer instead of Linux.
type balancer struct {
	Machine
	process *exec.Cmd
	updates io.WriteCloser
}

// reconcileBalancers serves the load balancers in wanted, and leaves only hosts in it.
func (f *Fleet) reconcileBalancers(ctx context.Context, wanted map[string]Machine) error {
	var errs []error
	for id, b := range f.balancers {
		if _, ok := wanted[id]; !ok {
			delete(f.balancers, id)
			errs = append(errs, b.updates.Close(), b.process.Wait(), unplug(ctx, b.Machine))
		}
	}
	for id, m := range wanted {
		if m.Listeners == nil {
			continue
		}
		delete(wanted, id)
		if f.balancers[id] == nil {
			b, err := startBalancer(ctx, m)
			if err != nil {
				errs = append(errs, err)
				continue
			}
			f.balancers[id] = b
		}
		f.balancers[id].Machine = m
		errs = append(errs, json.NewEncoder(f.balancers[id].updates).Encode(m.Listeners))
	}
	f.named.Store(new(f.balancerMachines()))
	return errors.Join(errs...)
}

func startBalancer(ctx context.Context, m Machine) (*balancer, error) {
	self, err := os.Executable()
	if err := errors.Join(err, plugIn(ctx, m)); err != nil {
		return nil, err
	}
	process := exec.CommandContext(ctx, "nsenter", "--net=/run/netns/"+m.ID, filepath.Join(filepath.Dir(self), "balancer"))
	process.Stderr = os.Stderr
	updates, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &balancer{m, process, updates}, process.Start()
}

func (f *Fleet) balancerMachines() (machines []Machine) {
	for _, id := range slices.Sorted(maps.Keys(f.balancers)) {
		machines = append(machines, f.balancers[id].Machine)
	}
	return machines
}

// Resolve returns the address of the load balancer with that DNS name. It does not wait for the fleet's lock, which
// is held for as long as any host takes to shut down.
func (f *Fleet) Resolve(name string) (netip.Addr, bool) {
	if balancers := f.named.Load(); balancers != nil {
		for _, b := range *balancers {
			if strings.EqualFold(b.Name, name) {
				return cmp.Or(b.PublicIP, b.PrivateIP), true
			}
		}
	}
	return netip.Addr{}, false
}
