package e2e

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const releaseState = "/etc/release:\n  file.managed:\n    - contents: "

// One stack lives through these in order. Each edits the settings that the last one left.
func TestSaltFleetThroughItsChanges(t *testing.T) {
	if os.Getenv("LAB_PACKAGES") != "" {
		t.Skip("an upgrade takes the stand-in's two versions")
	}
	t.Parallel()
	s := newStack(t, saltConfig("count: 2\nami: ami-00000000000000003\ngrains: {tier: web, old: here}\nhighstate: true\nmaster: {create: true, states: states}\n%s", saltMirror("http")))
	set := func(path, value string) { s.mustPulumi("config", "set", "--path", "--", "muster:"+path, value) }
	set("salt.version", "3008.6")
	s.writeFile("states/top.sls", "base:\n  '*': [app]\n")
	s.writeFile("states/app.sls", releaseState+"one\n")
	s.mustUp()

	fleet, minions := s.saltFleet(), []string{"minion00", "minion01", "minion02"}
	on := func(names []string, script string) []string {
		var answers []string
		for _, name := range names {
			answers = append(answers, onHost(t, fleet.id(name), script))
		}
		return answers
	}
	starts := func(names ...string) []string {
		return on(names, "systemctl show --value -p InvocationID salt-minion salt-master")
	}
	allAnswer := func(t *testing.T) {
		require.EventuallyWithT(t, func(c *assert.CollectT) { assert.Equal(c, minions, answering(t, fleet.id("saltmaster"))) }, time.Minute, time.Second)
	}

	t.Run("a higher count installs only the new minion", func(t *testing.T) {
		before := starts("saltmaster", "minion00", "minion01")
		set("salt.count", "3")
		output := s.mustUp()
		fleet = s.saltFleet()
		assert.NotRegexp(t, `(minion0[01]|saltmaster)-install`, output)
		assert.Contains(t, output, "applying the highstate to minion02\n")
		assert.Equal(t, before, starts("saltmaster", "minion00", "minion01"))
		allAnswer(t)
	})

	t.Run("a new version goes to the master, then to one minion at a time", func(t *testing.T) {
		set("salt.version", "3008.7")
		s.mustPulumi("config", "rm", "--path", "salt.grains.old")
		s.mustUp()
		first := assertOneAtATime(t, "salt-minion", fleet.id("minion00"), fleet.id("minion01"), fleet.id("minion02"))
		assert.Less(t, onHost(t, fleet.id("saltmaster"), "stat -c %.9Y /var/lib/muster/salt-master.applied"), first)
		assert.Equal(t, slices.Repeat([]string{"3008.7"}, 4), on(append(minions, "saltmaster"), `dpkg-query -W -f '${Version}' salt-common`))
		on(minions, "grep 'Get:.* salt-common .*3008.7' /var/log/muster/head-start-background.log && ! grep 'Get:.* salt-common ' /var/log/muster/install.log")
		assert.Equal(t, "minion00:", onHost(t, fleet.id("saltmaster"), "salt minion00 grains.get old"))
	})

	t.Run("a minion without its boot step's functions gets them back as the error says", func(t *testing.T) {
		onHost(t, fleet.id("minion00"), "rm /var/lib/muster/library.sh")
		set("salt.grains.tier", "app")
		s.upFails(t, "use pulumi up --replace on the step minion00-boot")
		s.mustUp("--replace", "**Command::salt-minion00-boot")
		assert.Equal(t, "minion00: app", onHost(t, fleet.id("saltmaster"), "salt minion00 grains.get tier --out=txt"))
		assert.Equal(t, "3008.7", onHost(t, fleet.id("minion00"), `dpkg-query -W -f '${Version}' salt-common`), "not the version of its first boot")
	})

	t.Run("new states are applied in batches, and a failure stops them", func(t *testing.T) {
		before := starts(minions...)
		set("salt.maxUnavailable", "2")
		s.writeFile("states/app.sls", releaseState+"two\nbroken:\n  test.fail_without_changes: []\n")
		assert.Regexp(t, `failed on( minion0[01]){2}: state broken`, s.upFails(t, "the highstate failed"), "in the order in which they answered")
		assert.Equal(t, []string{"two", "two", "one"}, on(minions, "cat /etc/release"))

		s.writeFile("states/app.sls", releaseState+"one\n")
		assert.Regexp(t, `(?s)highstate to minion00 minion01\n.*highstate to minion02\n`, s.mustUp())
		assert.Equal(t, []string{"one", "one", "one"}, on(minions, "cat /etc/release"))
		assert.Equal(t, before, starts(minions...))
	})

	t.Run("a minion that does not come back stops the roll", func(t *testing.T) {
		const sabotage = "/run/systemd/system/salt-minion.service.d"
		on(minions, "mkdir -p "+sabotage+"; printf '[Service]\nExecStartPre=/bin/false\n' >"+sabotage+"/fail.conf; systemctl daemon-reload")
		set("salt.maxUnavailable", "1")
		set("salt.grains.tier", "db")
		s.upFails(t, "salt-minion does not start")
		assert.ElementsMatch(t, []string{"failed", "active", "active"}, on(minions, "systemctl is-active salt-minion || true"))

		on(minions, "rm -r "+sabotage+"; systemctl daemon-reload")
		s.mustUp()
		assert.Equal(t, "minion00: db\nminion01: db\nminion02: db", onHost(t, fleet.id("saltmaster"), "salt '*' grains.get tier --out=txt | sort"))
	})

	t.Run("a new release, default image and adminCidrs restart nothing", func(t *testing.T) {
		all := slices.Concat(minions, []string{"saltmaster"})
		before := starts(all...)
		set("adminCidrs[0]", "203.0.113.0/24")
		s.mustUp()
		// The steps below can run only once the rule is back.
		set("adminCidrs[0]", "198.51.100.0/28")
		s.mustPulumi("config", "rm", "--path", "salt.ami")
		s.useNextRelease()
		assert.NotContains(t, s.mustUp(), "aws:ec2:Instance")
		on(all, "test -e /run/next-release")
		assert.Equal(t, before, starts(all...))
	})

	t.Run("a minion deleted by hand is rebuilt, and its old key goes", func(t *testing.T) {
		ctl(t, "terminate", fleet.id("minion01"))
		s.mustUp("--refresh")
		old := fleet.MinionFingerprints["minion01"]
		fleet = s.saltFleet()
		assert.NotEqual(t, old, fleet.MinionFingerprints["minion01"])
		assert.Equal(t, []string{"minions/minion00", "minions/minion01", "minions/minion02"}, keysOn(t, fleet.id("saltmaster")))
		allAnswer(t)
	})

	t.Run("a new instance type and disk replace nothing, and stop one minion at a time", func(t *testing.T) {
		set("salt.instanceType", "m6i.xlarge")
		set("salt.rootDisk.size", "200")
		assert.Equal(t, 1, mostStoppedDuring(t, []string{fleet.id("minion00"), fleet.id("minion01"), fleet.id("minion02")}, func() {
			assert.Contains(t, s.mustUp(), "applying the highstate to minion02\n")
		}))
		resized := s.saltFleet()
		for _, node := range fleet.Nodes {
			assert.Equal(t, node.ID, resized.id(node.Name))
		}
		allAnswer(t)
	})

	t.Run("a smaller disk is refused at preview", func(t *testing.T) {
		set("salt.rootDisk.size", "150")
		defer set("salt.rootDisk.size", "200")
		s.previewFails(t, "has rootDisk.size 200, which cannot shrink to 150")
	})

	t.Run("after every host has rebooted all comes back, and up changes nothing", func(t *testing.T) {
		for _, node := range slices.Backward(fleet.Nodes) {
			ctl(t, "reboot", node.ID)
		}
		allAnswer(t)
		s.mustUp("--refresh", "--expect-no-changes")
	})
}
