package spec

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/check"
)

const (
	markWord = `[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?`
	dnsLabel = `[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?`
)

var (
	markKey     = regexp.MustCompile(`^(` + dnsLabel + `(\.` + dnsLabel + `)*/)?` + markWord + `$`)
	markValue   = check.Match(`(`+markWord+`)?`, "up to 63 letters, digits, dashes, dots and underscores that start and end with a letter or digit")
	taintEffect = check.OneOf("NoSchedule", "PreferNoSchedule", "NoExecute")

	// These tell Muster and RKE2 which machine a Node is, and whether it is in etcd.
	reservedLabels = []string{"muster/machine", "kubernetes.io/hostname", "node-role.kubernetes.io/etcd", "node-role.kubernetes.io/control-plane"}
)

// checkMarkKey is for the key of a label or a taint.
func checkMarkKey(key string) error {
	if prefix, _, _ := strings.Cut(key, "/"); !markKey.MatchString(key) || len(prefix) > 253 {
		return fmt.Errorf("needs a key such as tier or example.com/tier, not %q", key)
	}
	return nil
}

func resolveLabels(at check.Field, labels map[string]string) map[string]string {
	at.EntriesUpTo(len(labels), maxListed)
	resolved := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		err := checkMarkKey(key)
		at.At(key).Require(err == nil, "%v", err)
		at.At(key).Require(!slices.Contains(reservedLabels, key), "is set by Muster or RKE2")
		resolved[key] = at.At(key).Text(labels[key], markValue)
	}
	return resolved
}

// Taint is one of a pool's taints, taken apart.
type Taint struct{ Key, Value, Effect string }

// ParseTaint reads key=value:Effect or key:Effect. It checks nothing.
func ParseTaint(text string) Taint {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	return Taint{key, value, effect}
}

func resolveTaints(at check.Field, taints []string) []string {
	at.EntriesUpTo(len(taints), maxListed)
	taints = at.Texts(taints, taint)
	seen := map[Taint]bool{}
	for _, text := range taints {
		t := ParseTaint(text)
		t.Value = ""
		at.Require(!seen[t], "has %s:%s with two values", t.Key, t.Effect)
		seen[t] = true
	}
	return taints
}

func taint(text string) (string, error) {
	t := ParseTaint(strings.TrimSpace(text))
	effect, err := taintEffect(t.Effect)
	if err != nil {
		return "", fmt.Errorf("must be key=value:Effect or key:Effect, and the effect %w", err)
	}
	if err := checkMarkKey(t.Key); err != nil {
		return "", err
	}
	value, err := markValue(t.Value)
	if err != nil {
		return "", fmt.Errorf("its value %w", err)
	}
	return strings.TrimSuffix(t.Key+"="+value, "=") + ":" + effect, nil
}

// serverTaint accepts what the Helm jobs that install the CNI tolerate. They run only
// on servers, so under any other taint no node would ever be ready.
func serverTaint(text string) (string, error) {
	t := ParseTaint(text)
	tolerated := []string{"node-role.kubernetes.io/control-plane:NoSchedule", "node-role.kubernetes.io/etcd:NoExecute"}
	if t.Effect == "PreferNoSchedule" || t.Key == "CriticalAddonsOnly" || slices.Contains(tolerated, t.Key+":"+t.Effect) {
		return text, nil
	}
	return "", fmt.Errorf("would keep RKE2 from installing its network; servers take CriticalAddonsOnly=true:NoExecute, %s, or any PreferNoSchedule",
		strings.Join(tolerated, ", "))
}

// repels tells whether the pool's taints keep ordinary pods away.
func (p RKE2Pool) repels() bool {
	return slices.ContainsFunc(p.Taints, func(text string) bool { return ParseTaint(text).Effect != "PreferNoSchedule" })
}

// OpenNodes counts the nodes that take ordinary pods, for resolved arguments.
func (a *RancherClusterArgs) OpenNodes() int {
	count := 0
	for _, pool := range append(a.AgentPools(), ServerPool) {
		if !a.Pool(pool).repels() {
			count += len(a.Nodes(pool))
		}
	}
	return count
}
