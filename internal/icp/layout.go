package icp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/scope"
)

// Layout is what an installed ICP cannot follow a change of. It is recorded once the
// installer has succeeded: in the state, to refuse a change before anything is
// ordered, and on boot, for a run that was cut off in between.
type Layout struct {
	// Unchanged fails if the settings differ from the record.
	Unchanged pulumi.Output

	// settings are each field=value.
	settings  []string
	lost      []string
	record    *scope.Record
	installed atomic.Bool
}

// NewLayout compares resolved arguments with those that ICP was installed with.
func NewLayout(in scope.Scope, args spec.ICPClusterArgs) (*Layout, error) {
	record, err := in.NewRecord("installed-layout")
	if err != nil {
		return nil, err
	}
	l := &Layout{record: record, lost: args.Lost, settings: []string{
		fmt.Sprint("master.count=", *args.Master.Count),
		fmt.Sprint("mgmt.count=", *args.Mgmt.Count),
		fmt.Sprint("va.count=", *args.VA.Count),
		fmt.Sprint("proxy.count=", *args.Proxy.Count),
		fmt.Sprint("balancers.publicMaster=", args.Balancers.PublicMaster),
		fmt.Sprint("balancers.publicProxy=", args.Balancers.PublicProxy),
		"domain=" + args.Domain,
	}}
	if args.Installer != nil {
		l.settings = append(l.settings, "installer.image="+args.Installer.Image)
	}
	l.Unchanged = record.Earlier.ApplyT(func(recorded string) (bool, error) {
		l.installed.Store(recorded != "")
		changed := slices.DeleteFunc(strings.Fields(recorded), func(setting string) bool { return slices.Contains(l.settings, setting) })
		if len(changed) > 0 {
			return false, fmt.Errorf("ICP was installed with %s, which cannot change afterwards. Undo that, or build a new cluster", strings.Join(changed, " and "))
		}
		return true, nil
	})
	return l, nil
}

// Veto returns a function that says why a node cannot get a new machine, if it
// cannot, once Unchanged is known. ICP's installer can add any node but a master.
func (l *Layout) Veto(role spec.ICPRole, name string) func() error {
	if role.Name != "master" || slices.Contains(l.lost, name) {
		return nil
	}
	return func() error {
		switch {
		case !l.installed.Load():
			return nil
		case *role.Pool.Count == 1:
			return errors.New("ICP is installed, and its only master cannot be replaced. If that machine is lost, so is the cluster: build a new one")
		}
		return fmt.Errorf("ICP is installed, and a new machine for %s could not rejoin it. If the old one is beyond repair, list %[1]s under lost", name)
	}
}
