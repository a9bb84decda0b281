package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh/agent"

	"github.com/muster/muster/components"
	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/components/spec"
)

type object = map[string]any

func asJSON(t *testing.T, value any) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return text
}

func export(t *testing.T, resources ...object) []byte {
	t.Helper()
	return asJSON(t, object{"deployment": object{"resources": resources}})
}

// stored is a step as the state holds it, with a secret connection.
func stored(t *testing.T, component, name string, connection, triggers any, stdout string) object {
	t.Helper()
	const parent = "urn:pulumi:stack::project::muster:index:Kind"
	secret := apitype.SecretV1{Sig: sig.Secret, Plaintext: string(asJSON(t, connection))}
	return object{
		"urn": parent + "$command:remote:Command::" + name, "type": "command:remote:Command", "parent": parent + "::" + component,
		"inputs": object{"connection": secret, "triggers": triggers}, "outputs": object{"stdout": stdout},
	}
}

func TestANodeIsFoundByNameOrWithItsComponent(t *testing.T) {
	var resources []object
	for _, name := range []string{"db/minion00", "web/minion00", "web/minion01"} {
		component, short, _ := strings.Cut(name, "/")
		resources = append(resources, stored(t, component, component+"-"+short+"-boot", object{}, []string{name}, "result: hostKey="+name))
	}
	state := export(t, resources...)

	for name, want := range map[string]string{"minion01": "web/minion01", "db/minion00": "db/minion00"} {
		found, err := findNode(state, name)
		require.NoError(t, err)
		assert.Equal(t, want, found.String())
	}
	_, err := findNode(state, "minion00")
	assert.EqualError(t, err, "several nodes are named minion00; choose from db/minion00, web/minion00")
	_, err = findNode(state, "minion1")
	assert.EqualError(t, err, "the stack has no node minion1; it has db/minion00, web/minion00, web/minion01")
	_, err = findNode([]byte("{}"), "minion00")
	assert.ErrorContains(t, err, "run `pulumi up`")
}

func TestALaterStepHasTodaysAddress(t *testing.T) {
	replaced := stored(t, "web", "web-minion00-boot", object{"host": "gone"}, []string{"i-0"}, "result: hostKey=old")
	replaced["delete"] = true
	once := stored(t, "web", "web-founding", object{"host": "first", "hostKey": "own"}, nil, "")
	once["ignoreChanges"] = []string{"connection"}
	found, err := findNode(export(t, replaced, once,
		stored(t, "web", "web-minion00-boot", object{"host": "first", "hostKey": "shared"}, []string{"i-1"}, "result: hostKey=own\n"),
		stored(t, "web", "web-minion00-install", object{"host": "today", "hostKey": "own"}, []string{"i-1"}, ""),
	), "minion00")
	require.NoError(t, err)
	assert.Equal(t, connection{Host: "today", HostKey: "own"}, found.connection)
}

func TestABootStepIsEnoughToLogInThroughABastion(t *testing.T) {
	built := componentstest.Run(t, func(ctx *pulumi.Context) error {
		_, err := components.NewICPCluster(ctx, "icp", &components.ICPClusterArgs{IBM: spec.IBM{AdminCidrs: []string{"198.51.100.7"}, Datacenter: "dal10"}})
		return err
	})
	machine, boot := built.Machine("icp-worker01"), built.Step("icp-worker01-boot")
	state := export(t,
		object{"id": machine.ID, "inputs": object{"hostname": machine.Text("hostname")}},
		stored(t, "icp", boot.Name, boot.Input("connection"), boot.Input("triggers"), "progress: up\nresult: hostKey=ssh-ed25519 own\n"))

	for _, name := range []string{"worker01", machine.Text("hostname")} {
		found, err := findNode(state, name)
		require.NoError(t, err)
		files, err := found.files(agent.NewKeyring())
		require.NoError(t, err)
		assert.Equal(t, machine.Text("hostname")+" ssh-ed25519 own\n", files[found.name+".known_hosts"])
		assert.Contains(t, files["its.bastion.known_hosts"], boot.Text("connection.proxy.hostKey"))
		assert.Contains(t, files["config"], "  HostName "+boot.Text("connection.host")+"\n  Port 22\n  User icpdeploy\n")
		assert.Contains(t, files["config"], "  ProxyJump its.bastion\nHost its.bastion\n  HostName "+boot.Text("connection.proxy.host"))
		assert.NotContains(t, string(asJSON(t, files)), "PRIVATE KEY")
	}
}

func TestABastionWithoutAKeyTakesTheUsersOwn(t *testing.T) {
	n := node{name: "minion00", connection: connection{Proxy: &connection{Host: "bastion.example.com"}}}
	files, err := n.files(agent.NewKeyring())
	require.NoError(t, err)
	assert.Contains(t, files["config"], "Host its.bastion\n  HostName bastion.example.com\n")
	assert.NotContains(t, files["config"], "Identit")
}
