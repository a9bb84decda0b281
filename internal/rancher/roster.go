package rancher

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/step"
)

var rosterScript = step.NewScript("rancher", "rke2_roster")

// Admit waits until the new and changed nodes are Ready, gives them their labels
// and taints, and then drains and deletes those that have left. The first node is
// a server, and the step runs there.
func (i *Installer) Admit(nodes []*Node, after []pulumi.Resource) (*step.Run, error) {
	var pools []string
	marks := map[string]string{}
	for _, pool := range append(i.args.AgentPools(), spec.ServerPool) {
		var names []string
		for _, node := range i.args.Nodes(pool) {
			names = append(names, node.Name)
		}
		marks[pool] = marksOf(i.args.Pool(pool))
		pools = append(pools, commaList(names)+" "+marks[pool])
	}
	members := make([]step.Member, len(nodes))
	for n, node := range nodes {
		revision := step.Digest(node.installed.Result("revision"), node.Size, pulumi.String(marks[node.pool]))
		members[n] = step.Member{Name: node.Name, Identity: node.ID, Revision: revision}
	}
	return nodes[0].Reconcile(step.Roster{
		Script:  rosterScript,
		Members: members,
		After:   after,
		Values: []step.Value{
			step.Plain("VERSION", i.args.RKE2Version), step.List("POOLS", pulumi.ToStringArray(pools)), step.Text("FRONT", i.platform.APIHost),
		},
	})
}

// marksOf relies on the arguments' rules, which allow no comma or space in either.
func marksOf(pool spec.RKE2Pool) string {
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(pool.Labels)) {
		labels = append(labels, key+"="+pool.Labels[key])
	}
	return commaList(labels) + " " + commaList(pool.Taints)
}
