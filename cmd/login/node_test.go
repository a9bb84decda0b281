package main

import (
	"encoding/json"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/components"
	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/components/spec"
)

func TestANodeIsFoundByNameOrWithItsOutput(t *testing.T) {
	outputs := map[string]any{"unrelated": "text"}
	for name, count := range map[string]int{"db": 1, "web": 2} {
		built := componentstest.Run(t, func(ctx *pulumi.Context) error {
			fleet, err := components.NewSaltMinionFleet(ctx, name+" fleet", &components.SaltMinionFleetArgs{
				Count: &count, Master: spec.SaltMaster{Create: true}, AWS: spec.AWS{AdminCidrs: []string{"198.51.100.7"}},
			})
			if err == nil {
				ctx.Export("sshConfig", fleet.SSHConfig)
			}
			return err
		})
		outputs[name] = map[string]any{"sshConfig": built.Output("sshConfig").Value}
	}
	text, err := json.Marshal(outputs)
	require.NoError(t, err)

	for name, want := range map[string]string{"minion01": "web/minion01", "db/minion00": "db/minion00"} {
		found, err := findNode(text, name)
		require.NoError(t, err)
		assert.Equal(t, want, found.String())
		assert.Equal(t, found.output+"_fleet.key", found.identityFile)
		assert.Equal(t, found.output+"_fleet.known_hosts", found.knownHostsFile)
	}
	_, err = findNode(text, "minion00")
	assert.EqualError(t, err, "several nodes are named minion00; choose from db/minion00, web/minion00")
	_, err = findNode(text, "minion1")
	assert.ErrorContains(t, err, "the stack has no node minion1; it has db/saltmaster, db/minion00, web/")
	_, err = findNode([]byte("{}"), "minion00")
	assert.ErrorContains(t, err, "run `pulumi up`")
}
