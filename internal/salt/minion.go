package salt

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/step"
)

var (
	minionScript = step.NewScript("salt", "install_minion")
	rosterScript = step.NewScript("salt", "salt_roster")
)

// Minions are hosts on which the minion runs, accepted or not.
type Minions []node

// Fingers returns the fingerprints of their keys, by id, as salt-key shows them.
func (m Minions) Fingers() pulumi.StringMapOutput {
	fingers := pulumi.StringMap{}
	for _, minion := range m {
		fingers[minion.host.Name] = fingerOf(minion.installed.Result("key"))
	}
	return fingers.ToStringMapOutput()
}

// InstallMinions makes each machine a minion of the masters.
func (i Installer) InstallMinions(machines []step.Machine, masters Masters, rollout *step.Rollout) (Minions, error) {
	// Minions do not wait for a master that is being built beside them: that could
	// take every one of the engine's slots, and leave it none. The roster does.
	reach := masters.addresses
	if i.Args.Master.Create {
		reach = pulumi.StringArray{}
	}
	return i.install("minion", machines, step.Step{Script: minionScript, Turn: masters.turn, Rollout: rollout, Values: []step.Value{
		i.config(i.minionConfig(masters), i.Args.MinionConfig),
		step.Text("MASTERS", step.Digest(append(pulumi.StringArray{masters.Finger}, masters.addresses...)...)),
		step.List("REACH", reach),
	}}, len(masters.controls) > 0)
}

func (i Installer) minionConfig(masters Masters) pulumi.Map {
	config := pulumi.Map{
		"master":        masters.addresses[0],
		"master_finger": masters.Finger,
		// By default a minion exits if its master is not there yet, and looks only
		// every ten seconds whether its key has been accepted.
		"master_tries":         pulumi.Int(-1),
		"acceptance_wait_time": pulumi.Int(2),
		// A rebuilt machine is denied until its predecessor's key has gone.
		"rejected_retry": pulumi.Bool(true),
	}
	if len(i.Args.Grains) > 0 {
		config["grains"] = i.Args.Grains
	}
	if len(masters.addresses) > 1 {
		config["master"] = masters.addresses
		config["master_type"] = pulumi.String("failover")
		config["retry_dns"] = pulumi.Int(0)
		// The check only looks for an open socket. Keepalives close one whose master has vanished.
		config["master_alive_interval"] = pulumi.Int(30)
		config["tcp_keepalive_idle"] = pulumi.Int(60)
		config["tcp_keepalive_intvl"] = pulumi.Int(10)
		config["tcp_keepalive_cnt"] = pulumi.Int(3)
	}
	return config
}

// Admit accepts the minions' keys on every master that the fleet can log in to,
// deletes those of minions that have left, and waits until the new and changed
// ones answer. It returns the steps after which the fleet works.
func (i Installer) Admit(masters Masters, minions Minions) ([]*step.Run, error) {
	var done []*step.Run
	members := make([]step.Member, len(minions))
	for n, minion := range minions {
		revision := minion.revision()
		if i.Args.Highstate {
			revision = pulumi.Sprintf("%s+%s", revision, step.Digest(masters.content))
		}
		members[n] = step.Member{Name: minion.host.Name, Identity: minion.installed.Result("key"), Revision: revision}
		done = append(done, minion.installed)
	}

	batch := i.Crew.MaxUnavailable(len(minions))

	// Standbys go first, so that the first master knows whom not to wait for.
	var served pulumi.StringArrayInput
	for n, master := range slices.Backward(masters.controls) {
		roster, err := master.host.Reconcile(step.Roster{
			Script:  rosterScript,
			Members: members,
			Excused: served,
			// Each batch of a highstate has the install timeout.
			Settling: i.Args.Timeouts.Install * time.Duration(1+len(minions)/batch),
			After:    append([]pulumi.Resource{master.ready.Resource}, masters.Paths...),
			Values: []step.Value{
				step.Text("FLEET", i.Crew.ID()),
				master.values,
				step.Flag("STANDBY", n > 0),
				step.Flag("HIGHSTATE", i.Args.Highstate),
				step.Plain("BATCH", strconv.Itoa(batch)),
				step.Seconds("HIGHSTATE_WITHIN", i.Args.Timeouts.Install),
			},
		})
		if err != nil {
			return nil, err
		}
		if done = append(done, roster); n > 0 {
			served = roster.Result("served").ApplyT(strings.Fields).(pulumi.StringArrayOutput)
		}
	}
	return done, nil
}
