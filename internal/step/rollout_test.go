package step

import (
	"context"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/internal/scope"
)

// The Automation API's Up does not return while a hook is running.
func TestAnUpdateStopsWaitingItsTurnWhenTheEngineIsGone(t *testing.T) {
	engine, kill := context.WithCancel(t.Context())
	defer kill()
	ctx, err := pulumi.NewContext(engine, pulumi.RunInfo{Mocks: struct{ pulumi.MockResourceMonitor }{}})
	require.NoError(t, err)
	rollout, err := (&Crew{in: scope.Scope{Ctx: ctx}}).NewRollout("agents", 1)
	require.NoError(t, err)
	require.NoError(t, rollout.take.Callback(nil))

	waited := make(chan error, 1)
	go func() { waited <- rollout.take.Callback(nil) }()
	kill()
	select {
	case err := <-waited:
		require.ErrorIs(t, err, context.Canceled)
	case <-time.After(time.Minute):
		t.Fatal("the second update is still waiting")
	}
}
