package rancher

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/step"
	"github.com/muster/muster/internal/yamldoc"
)

// Chart is a Helm release, which RKE2's Helm controller installs.
type Chart struct {
	// Name is both the chart's and the release's.
	Name, Version, Namespace string
	// Workload must roll out for the release to count as healthy, as in deployment/rancher.
	Workload string
	// Bootstrap installs it before nodes take ordinary pods.
	Bootstrap bool
	// Defaults are the values under the user's.
	Defaults pulumi.Map
	spec.Chart
}

var chartsScript = step.NewScript("rancher", "install_charts")

// chartValues describes the platform's charts and Rancher's for scripts/rancher/charts.sh.
func (i *Installer) chartValues(site Site) step.Value {
	charts, objects := i.platform.Charts, slices.Clone(site.objects)
	if i.args.HasRancher() {
		charts = append(slices.Clone(charts), site.chart)
	}
	var rows, keep []string
	if tolerations := Tolerations(i.args.Servers.Taints); len(tolerations) > 0 {
		// The stable address leads only to the servers, so the ingress has to run there.
		keep = append(keep, "rke2-traefik")
		objects = append(objects, helmObject("HelmChartConfig", "rke2-traefik", pulumi.Map{"valuesContent": document(pulumi.Map{"tolerations": tolerations})}))
	}
	for _, chart := range charts {
		objects = append(objects, i.helmChart(chart))
		rows, keep = append(rows, chart.Name+" "+chart.Namespace+" "+chart.Workload), append(keep, chart.Name)
	}
	return step.Join(
		step.Secret("MANIFESTS", step.Lines(objects)), step.List("CHARTS", pulumi.ToStringArray(rows)), step.List("KEEP", pulumi.ToStringArray(keep)))
}

// InstallCharts installs, upgrades and uninstalls the platform's charts and Rancher,
// and waits until they work. site is empty without Rancher.
func (i *Installer) InstallCharts(server *Node, site Site, roster *step.Run) (*step.Run, error) {
	return server.Run(i.installStep("charts", chartsScript, []pulumi.Resource{roster.Resource},
		i.chartValues(site),
		step.Text("TRUSTED_CAS", step.Lines(i.args.TrustedCAs)),
		step.Text("RANCHER_HOST", site.hostname),
		step.Plain("RANCHER_VERSION", site.chart.Version),
		step.Text("RANCHER_CA", site.CA),
		step.Text("ADDRESS", server.PrivateIP),
		step.Seconds("READY_WITHIN", i.args.Timeouts.Ready),
	))
}

func (i *Installer) helmChart(chart Chart) pulumi.StringOutput {
	fields := pulumi.Map{
		"repo":            pulumi.String(chart.Repository),
		"chart":           pulumi.String(chart.Name),
		"version":         pulumi.String(chart.Version),
		"targetNamespace": pulumi.String(chart.Namespace),
		"bootstrap":       pulumi.Bool(chart.Bootstrap),
		// By default, an upgrade that was interrupted uninstalls the release.
		"failurePolicy": pulumi.String("abort"),
		"valuesContent": pulumi.All(chart.Defaults, chart.Values).ApplyT(func(both []any) (string, error) {
			return yamldoc.Merge(both[0], both[1])
		}),
	}
	if strings.HasPrefix(chart.Repository, "oci://") {
		delete(fields, "repo")
		fields["chart"] = pulumi.String(chart.Repository + "/" + chart.Name)
	}
	if len(i.args.TrustedCAs) > 0 {
		fields["repoCAConfigMap"] = pulumi.Map{"name": pulumi.String("muster-trusted-cas")}
	}
	return helmObject("HelmChart", chart.Name, fields)
}

// helmObject is labelled, so that a later run can tell it from the user's and RKE2's.
func helmObject(kind, name string, fields pulumi.Map) pulumi.StringOutput {
	return manifest("helm.cattle.io/v1", kind, pulumi.Map{"spec": fields}, pulumi.Map{
		"name": pulumi.String(name), "namespace": pulumi.String("kube-system"), "labels": pulumi.Map{"muster/chart": pulumi.String(name)},
	})
}

func manifest(apiVersion, kind string, body, metadata pulumi.Map) pulumi.StringOutput {
	body["apiVersion"], body["kind"], body["metadata"] = pulumi.String(apiVersion), pulumi.String(kind), metadata
	return pulumi.Sprintf("---\n%s", document(body))
}

// Tolerations returns what lets a pod run under the taints.
func Tolerations(taints []string) pulumi.Array {
	tolerations := pulumi.Array{}
	for _, text := range taints {
		taint := spec.ParseTaint(text)
		tolerations = append(tolerations, pulumi.ToStringMap(map[string]string{"key": taint.Key, "operator": "Exists", "effect": taint.Effect}))
	}
	return tolerations
}

// PodProxy returns the proxy's address and exemptions for a pod, which also has to
// reach the cluster's own names and ranges directly.
func PodProxy(args spec.RancherClusterArgs) (address pulumi.StringOutput, noProxy pulumi.String) {
	address, direct := step.ProxyRoute(*args.Proxy)
	return address, pulumi.String(strings.Join(append(direct, args.PodCidr, args.ServiceCidr, ".svc", ".cluster.local"), ","))
}

// Env is one of a container's environment variables.
func Env(name string, value pulumi.StringInput) pulumi.Map {
	return pulumi.Map{"name": pulumi.String(name), "value": value}
}
