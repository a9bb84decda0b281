package components_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/components/spec"
)

type clusterObject struct {
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     map[string]any
}

// objectsOf returns what the cluster is given, by name.
func objectsOf(t *testing.T, stack *componentstest.Stack) map[string]clusterObject {
	t.Helper()
	objects := map[string]clusterObject{}
	for _, text := range strings.Split("\n"+stack.Step("rancher-k-server-1-charts").Value("MANIFESTS"), "\n---\n")[1:] {
		var object clusterObject
		require.NoError(t, yaml.Unmarshal([]byte(text), &object))
		objects[object.Metadata.Name] = object
	}
	return objects
}

func (o clusterObject) values(t *testing.T) map[string]any {
	t.Helper()
	return parseYAML(t, o.Spec["valuesContent"].(string))
}

func (o clusterObject) secret(t *testing.T, key string) string {
	t.Helper()
	text, err := base64.StdEncoding.DecodeString(o.Data[key])
	require.NoError(t, err)
	return string(text)
}

func selfSigned(t *testing.T, hostname string) *spec.RancherTLS {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{hostname}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return &spec.RancherTLS{
		Certificate: pulumi.String(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		PrivateKey:  pulumi.String(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}
}

func TestRanchersAgentsTrustWhatItsCertificateCallsFor(t *testing.T) {
	public := selfSigned(t, "*.example.com")
	private := *public
	private.CA = public.Certificate
	for _, row := range []struct {
		name, mode string
		tls        *spec.RancherTLS
	}{{"generated", "strict", nil}, {"private", "strict", &private}, {"public", "system-store", public}} {
		stack := componentstest.Run(t, cluster(func(args *clusterArgs) {
			args.Rancher = spec.Rancher{Hostname: pulumi.String("Rancher.Example.com."), TLS: row.tls}
		}))
		objects := objectsOf(t, stack)
		values := objects["rancher"].values(t)
		assert.Equal(t, row.mode, values["agentTLSMode"], row.name)
		assert.Equal(t, row.mode == "strict", values["privateCA"], row.name)
		assert.Equal(t, stack.Output("rancher.caCertificate").Value, objects["tls-ca"].secret(t, "cacerts.pem"), row.name)
		assert.Contains(t, values["extraEnv"], map[string]any{"name": "CATTLE_SERVER_URL", "value": "https://rancher.example.com"})
		assert.NotContains(t, stack.Step("rancher-k-server-1-install").Text("stdin"), "rancher.example.com", "joins do not depend on the name")
		if row.tls != nil {
			assert.EqualValues(t, row.tls.PrivateKey, objects["tls-rancher-ingress"].secret(t, "tls.key"))
		}
	}
}

func TestTheUsersValuesMergeOverMusters(t *testing.T) {
	chart := objectsOf(t, componentstest.Run(t, cluster(func(args *clusterArgs) {
		args.Rancher.Repository = "oci://registry.example.com/charts/"
		args.Rancher.Values = pulumi.Map{
			"replicas": pulumi.Int(2),
			"ingress":  pulumi.StringMap{"path": pulumi.String("/*")},
			"extraEnv": pulumi.Array{pulumi.Map{"name": pulumi.String("MINE")}},
		}
	})))["rancher"]
	values := chart.values(t)
	assert.Equal(t, 2, values["replicas"])
	assert.Equal(t, map[string]any{"ingressClassName": "traefik", "path": "/*", "tls": map[string]any{"source": "secret"}}, values["ingress"])
	assert.Len(t, values["extraEnv"], 3)
	assert.Equal(t, "oci://registry.example.com/charts/rancher", chart.Spec["chart"])
	assert.NotContains(t, chart.Spec, "repo")
}

func TestTheProxyAndTrustedCAsReachTheCharts(t *testing.T) {
	const proxy = "http://me:hunter2@proxy.example.com:3128"
	ca := selfSigned(t, "proxy.example.com").Certificate
	objects := objectsOf(t, componentstest.Run(t, cluster(everyOption, func(args *clusterArgs) { args.TrustedCAs = pulumi.StringArray{ca} })))
	values := objects["rancher"].values(t)
	assert.Equal(t, proxy, values["proxy"])
	assert.Regexp(t, `169\.254\.169\.254.*,10\.43\.0\.0/16,\.svc`, values["noProxy"])
	assert.Equal(t, true, values["additionalTrustedCAs"])
	assert.EqualValues(t, ca, objects["tls-ca-additional"].secret(t, "ca-additional.pem"))
	for _, name := range []string{"rancher", "aws-cloud-controller-manager", "aws-ebs-csi-driver"} {
		assert.Contains(t, objects[name].Spec["valuesContent"], proxy, name)
		assert.Equal(t, map[string]any{"name": "muster-trusted-cas"}, objects[name].Spec["repoCAConfigMap"], name)
	}
}

func TestTheIngressRunsOnTaintedServers(t *testing.T) {
	assert.Equal(t, []any{map[string]any{"key": "CriticalAddonsOnly", "operator": "Exists", "effect": "NoExecute"}},
		objectsOf(t, componentstest.Run(t, cluster(everyOption)))["rke2-traefik"].values(t)["tolerations"])
}

func TestWithoutRancherTheClusterIsPlainRKE2(t *testing.T) {
	stack := componentstest.Run(t, cluster(func(args *clusterArgs) {
		args.Rancher.Enabled, args.Agents, args.RKE2Version = new(false), nil, "1.37.0+rke2r1"
	}))
	assert.Empty(t, objectsOf(t, stack))
	assert.Empty(t, stack.Output("rancher.url").Value)
	assert.Empty(t, stack.Output("rancher.adminPassword").Value)
	assert.NotEmpty(t, stack.Named("rancher-admin-password").Type, "it must still be right if Rancher comes back")
	assert.Contains(t, stack.Output("rancher.kubeconfig").Value, `"current-context": "k"`)
}

func TestACertificateThatCannotServeRancherIsRefused(t *testing.T) {
	own, other := selfSigned(t, "rancher.example.com"), selfSigned(t, "other.example.com")
	for cause, tls := range map[string]*spec.RancherTLS{
		"rancher.tls: certificate is for [other.example.com], not for rancher.example.com": other,
		"rancher.tls: privateKey must be the key of the first certificate":                 {Certificate: own.Certificate, PrivateKey: other.PrivateKey},
	} {
		edit := func(args *clusterArgs) {
			args.Rancher = spec.Rancher{Hostname: pulumi.String("rancher.example.com"), TLS: tls}
		}
		require.ErrorContains(t, newClusterArgs(edit).Validate(), cause)

		tls.PrivateKey = pulumi.ToSecret(tls.PrivateKey).(pulumi.StringOutput)
		_, err := componentstest.Try(cluster(edit))
		assert.ErrorContains(t, err, cause, "as a secret")
	}
}
