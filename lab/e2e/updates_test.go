package e2e

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const operatorKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOZLXiiz8UKpZ902jmnXBeM4xmuLnDTbKZf6nX89rAJn ann's $(laptop)"

// assertOneAtATime checks that on each machine the last step restarted the service before the next machine's step
// took its lock. It returns when the first began. The hosts share a clock.
func assertOneAtATime(t *testing.T, service string, ids ...string) string {
	t.Helper()
	var spans []string
	for _, id := range ids {
		spans = append(spans, onHost(t, id, "cd /var/lib/muster && stat -c %.9Y lock "+service+".applied"))
	}
	slices.Sort(spans)
	times := strings.Fields(strings.Join(spans, " "))
	assert.IsIncreasing(t, times)
	return times[0]
}

// during calls probe once a second for as long as the change takes.
func during(t *testing.T, change, probe func()) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	var probing sync.WaitGroup
	defer probing.Wait()
	defer stop()
	probing.Go(func() {
		for tick := time.Tick(time.Second); ctx.Err() == nil; <-tick {
			probe()
		}
	})
	change()
}

// mostStoppedDuring returns how many of the machines the cloud had stopped at once.
func mostStoppedDuring(t *testing.T, ids []string, change func()) (most int) {
	t.Helper()
	during(t, change, func() {
		hosts, err := combinedOutput(labCommand("ctl", "hosts"))
		assert.NoError(t, err)
		stopped := 0
		for host := range strings.Lines(hosts) {
			if strings.Contains(host, "stopped") && slices.Contains(ids, strings.Fields(host)[1]) {
				stopped++
			}
		}
		most = max(most, stopped)
	})
	return most
}
