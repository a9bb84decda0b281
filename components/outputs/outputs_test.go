package outputs_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/components"
	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/components/outputs"
	"github.com/muster/muster/components/spec"
)

// everything has the settings with which no output is empty.
func everything(ctx *pulumi.Context) error {
	admins := []string{"198.51.100.7"}
	fleet, saltErr := components.NewSaltMinionFleet(ctx, "salt", &components.SaltMinionFleetArgs{
		Master: spec.SaltMaster{Create: true}, AWS: spec.AWS{AdminCidrs: admins},
	})
	cluster, rancherErr := components.NewRancherCluster(ctx, "rancher", &components.RancherClusterArgs{
		LoadBalancer: new(true), Agents: map[string]spec.RKE2Pool{"web": {}}, EBSCSIDriver: spec.Addon{Enabled: true},
		IAM: spec.ClusterIAM{AgentPolicyARNs: pulumi.ToStringArray([]string{"arn:aws:iam::aws:policy/Mine"})},
		AWS: spec.AWS{AdminCidrs: admins},
	})
	icp, icpErr := components.NewICPCluster(ctx, "icp", &components.ICPClusterArgs{
		Installer: &spec.ICPInstaller{Image: "ibmcom/icp-inception-amd64@sha256:" + strings.Repeat("0", 64), AcceptLicense: true},
		IBM:       spec.IBM{AdminCidrs: admins, Datacenter: "dal10", ImageID: 1804},
	})
	if err := errors.Join(saltErr, rancherErr, icpErr); err != nil {
		return err
	}
	ctx.Export("salt", fleet.Outputs())
	ctx.Export("rancher", cluster.Outputs())
	ctx.Export("icp", icp.Outputs())
	return nil
}

func TestEachStructHasExactlyItsComponentsOutputsAndSecrets(t *testing.T) {
	stack := componentstest.Run(t, everything)
	assertMirrors[outputs.Salt, components.SaltMinionFleet](t, stack, "salt")
	assertMirrors[outputs.Rancher, components.RancherCluster](t, stack, "rancher")
	assertMirrors[outputs.ICP, components.ICPCluster](t, stack, "icp")
}

func assertMirrors[Plain outputs.Component, Component any](t *testing.T, stack *componentstest.Stack, name string) {
	t.Helper()
	decoded, err := outputs.Decode[Plain](stack.Output(name).Value)
	require.NoError(t, err)
	found := map[string]any{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Plain]()) {
		if field.Anonymous {
			continue
		}
		key, value := field.Tag.Get("json"), reflect.ValueOf(decoded).FieldByIndex(field.Index).Interface()
		secret, isSecret := value.(outputs.Secret)
		if isSecret {
			value = secret.Reveal()
		}
		found[key] = value
		_, described := reflect.TypeFor[Component]().FieldByName(field.Name)
		assert.True(t, described, "%s has no field %s", name, field.Name)
		assert.NotEmpty(t, value, "%s.%s", name, key)
		assert.Equal(t, stack.Output(name+"."+key).Secret, isSecret, "whether %s.%s is secret", name, key)
	}
	assert.Equal(t, stack.Output(name).Value, found)
}

func TestDecodeSaysWhatIsWrong(t *testing.T) {
	_, err := outputs.Decode[outputs.Rancher](nil)
	require.ErrorIs(t, err, outputs.ErrAbsent)

	for text, cause := range map[string]string{
		`{"masterFinger": "aa:bb", "nodes": []}`: "has no field kubeconfig",
		`"https://rancher.example.com"`:          "has no field kubeconfig",
		`{"kubeconfig": "[secret]"}`:             "--show-secrets",
		`{"kubeconfig": "", "url": 7}`:           "Rancher.url of type string",
	} {
		_, err := outputs.Decode[outputs.Rancher](json.RawMessage(text))
		assert.ErrorContains(t, err, "outputs of RancherCluster: ", text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestASecretShowsOnlyWhenRevealed(t *testing.T) {
	cluster, err := outputs.Decode[outputs.Rancher](map[string]any{"kubeconfig": "hunter2", "fromALaterRelease": 1})
	require.NoError(t, err)
	assert.Equal(t, "hunter2", cluster.Kubeconfig.Reveal())
	assert.Empty(t, cluster.ServerToken.Reveal())

	var shown bytes.Buffer
	for _, value := range []any{cluster, &cluster, cluster.Kubeconfig, struct{ private outputs.Rancher }{cluster}} {
		fmt.Fprintf(&shown, "%v %+[1]v %#[1]v %[1]s %[1]q %[1]d", value)
		require.NoError(t, json.NewEncoder(&shown).Encode(value))
		slog.New(slog.NewTextHandler(&shown, nil)).Info("made", "value", value)
	}
	assert.Contains(t, shown.String(), `"kubeconfig":"[secret]"`)
	assert.NotContains(t, shown.String(), "hunter2")
}

// The text is as `pulumi stack output salt --json --show-secrets` gives it, cut short.
func ExampleDecode() {
	fleet, err := outputs.Decode[outputs.Salt](json.RawMessage(`{
		"masterFinger": "4e:07",
		"nodes": [{"name": "minion00", "privateIp": "10.0.1.5"}],
		"sshPrivateKey": "the key"
	}`))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(fleet.Nodes[0].Name, fleet.Nodes[0].PrivateIP, fleet.SSHPrivateKey, fleet.SSHPrivateKey.Reveal())
	// Output: minion00 10.0.1.5 [secret] the key
}
