package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/awsvm"
	"github.com/muster/muster/internal/pki"
	"github.com/muster/muster/internal/salt"
	"github.com/muster/muster/internal/scope"
	"github.com/muster/muster/internal/step"
)

// SaltMinionFleetArgs are the arguments of NewSaltMinionFleet.
type SaltMinionFleetArgs = spec.SaltMinionFleetArgs

// SaltMinionFleet is a set of Salt minions on EC2, with or without a master of
// their own.
type SaltMinionFleet struct {
	pulumi.ResourceState
	spec.HostOutputs

	// SecurityGroupID is the minions' security group. It resolves before any machine
	// is ordered, so a rule that lets it reach your master can be in the same program.
	SecurityGroupID pulumi.StringOutput
	// MasterFinger is the fingerprint that the minions pin.
	MasterFinger pulumi.StringOutput
	// MinionFingerprints gives each minion's key fingerprint, by id, to compare with
	// `salt-key -F` before accepting the key by hand.
	MinionFingerprints pulumi.StringMapOutput
}

var saltPorts = []awsvm.Port{
	{Protocol: "tcp", From: 4505, To: 4505, Reason: "Salt: jobs that the master publishes"},
	{Protocol: "tcp", From: 4506, To: 4506, Reason: "Salt: logins, files, pillar and results"},
}

// NewSaltMinionFleet builds the minions and joins them to their master.
func NewSaltMinionFleet(ctx *pulumi.Context, name string, args *SaltMinionFleetArgs, opts ...pulumi.ResourceOption) (*SaltMinionFleet, error) {
	return construct[SaltMinionFleet](ctx, "SaltMinionFleet", name, args.Resolve, opts)
}

// Outputs returns the fleet's outputs under the names that a stack gives them.
func (f *SaltMinionFleet) Outputs() pulumi.Map {
	return withHosts(f.HostOutputs, pulumi.Map{"securityGroupId": f.SecurityGroupID, "masterFinger": f.MasterFinger, "minionFingerprints": f.MinionFingerprints})
}

func (f *SaltMinionFleet) build(in scope.Scope, args SaltMinionFleetArgs) error {
	crew, err := step.NewCrew(in, args.Hosts)
	if err != nil {
		return err
	}
	installer := salt.Installer{Crew: crew, Args: args}
	instanceTypes := []string{args.InstanceType}
	if args.Master.Create {
		instanceTypes = append(instanceTypes, args.Master.InstanceType)
	}
	network, err := awsvm.NewNetwork(in, args.AWS, awsvm.Needs{InstanceTypes: instanceTypes})
	if err != nil {
		return err
	}
	firewall, err := network.NewFirewall("minions")
	if err != nil {
		return err
	}
	masters, err := newMasters(in, installer, network, firewall)
	if err != nil {
		return err
	}
	minions, err := newMinions(installer, firewall, masters)
	if err != nil {
		return err
	}
	if err := installer.HeadStart(); err != nil {
		return err
	}
	ready, err := installer.Admit(masters, minions)
	if err != nil {
		return err
	}

	f.HostOutputs = crew.Outputs(ready)
	f.SecurityGroupID = firewall.ID
	f.MasterFinger = pulumi.Unsecret(masters.Finger).(pulumi.StringOutput)
	f.MinionFingerprints = minions.Fingers()
	return nil
}

func newMasters(in scope.Scope, installer salt.Installer, network *awsvm.Network, minions *awsvm.Firewall) (salt.Masters, error) {
	settings := installer.Args.Master
	if !settings.Create {
		return installer.JoinMasters()
	}
	key, err := pki.NewRSAKey(in, "master-key", 3072)
	if err != nil {
		return salt.Masters{}, err
	}
	firewall, err := network.NewFirewall("master")
	if err != nil {
		return salt.Masters{}, err
	}
	rules, err := firewall.AllowFrom(minions, saltPorts...)
	if err != nil {
		return salt.Masters{}, err
	}
	pool := awsvm.Pool{Role: "master", Settings: settings.Machine, Firewall: firewall, Precious: true}
	machine, err := pool.Launch(installer.Crew, settings.Name, 0)
	if err != nil {
		return salt.Masters{}, err
	}
	origin, err := in.Remember(pulumi.StringMap{}, nil)
	if err != nil {
		return salt.Masters{}, err
	}
	masters, err := installer.InstallMaster(machine, key, origin)
	masters.Paths = rules
	return masters, err
}

func newMinions(installer salt.Installer, firewall *awsvm.Firewall, masters salt.Masters) (salt.Minions, error) {
	args := installer.Args
	rollout, err := installer.Crew.NewRollout("minions", installer.Crew.MaxUnavailable(len(args.MinionNames())))
	if err != nil {
		return nil, err
	}
	pool := awsvm.Pool{Role: "minion", Settings: args.Machine, Firewall: firewall, After: masters.Gate, Rollout: rollout}
	var machines []step.Machine
	for number, name := range args.Minions() {
		machine, err := pool.Launch(installer.Crew, name, number)
		if err != nil {
			return nil, err
		}
		machines = append(machines, machine)
	}
	return installer.InstallMinions(machines, masters, rollout)
}
