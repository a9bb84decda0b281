package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/muster/muster/components/componentstest"
)

var office = componentstest.Config("project:adminCidr", "198.51.100.7/32")

func TestOnlyTheOfficeAndTheMinionsGetIn(t *testing.T) {
	stack := componentstest.Run(t, program, office)

	assert.Equal(t, []string{"web-minion00", "web-saltmaster"}, componentstest.Names(stack.Machines()))
	assert.Equal(t, []string{"198.51.100.7/32"}, stack.Admitted(stack.Machine("web-minion00"), 22))
	assert.Equal(t, []string{"web-minions"}, stack.Admitted(stack.Named("database"), 5432))
}

func TestMinionsGetTheirRouteAndThePassword(t *testing.T) {
	stack := componentstest.Run(t, program, office)

	assert.True(t, stack.DependsOn(stack.Machine("web-minion00"), stack.Named("internet")))
	assert.Contains(t, stack.Step("web-minion00-install").Value("CONFIG"), stack.Output("databasePassword").Value)
}

func TestAPreviewShowsTheMachinesBeforeTheVPCExists(t *testing.T) {
	stack := componentstest.Run(t, program, office, componentstest.Preview())

	assert.Len(t, stack.Machines(), 2)
	assert.False(t, stack.Output("salt.nodes").Known)
}

func TestTheSubnetIsInAZoneThatHasTheInstanceType(t *testing.T) {
	stack := componentstest.Run(t, program, office, componentstest.Answer(
		"aws:ec2/getInstanceTypeOfferings:getInstanceTypeOfferings", map[string]any{"locations": []string{"us-east-1d", "us-east-1c"}}))

	assert.Equal(t, "us-east-1c", stack.Named("public").Text("availabilityZone"))
}
