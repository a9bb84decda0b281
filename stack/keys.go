package stack

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/check"
)

func topKeys() []string {
	keys := []string{adminCidrs}
	for _, system := range systems {
		keys = append(keys, system.key)
	}
	return keys
}

// findKeys returns how the configuration spells each of topKeys that it has, and
// the keys that are meant for Muster and would be dropped.
func findKeys(ctx *pulumi.Context, file stackFile) (map[string]string, check.Errors) {
	at, found := check.Root(), map[string]string{}
	for _, key := range configKeys(ctx, file) {
		space, name, _ := strings.Cut(key, ":")
		first, _, nested := strings.Cut(strings.ReplaceAll(name, "[", "."), ".")
		// `pulumi config set` puts a key in the project's namespace, which may also hold
		// keys of the project's own.
		ours := space+":" == namespace || (space == ctx.Project() && spelling(first, topKeys()) != "")
		switch known := spelling(name, topKeys()); {
		case !ours:
			at.At(key).Require(known == "" || !near(space+":", namespace), "is not a setting; did you mean %s%s?", namespace, known)
		case known != "":
			if at.At(key).Require(found[known] == "", "is also set as %s", found[known]) {
				found[known] = key
			}
		case nested && spelling(first, topKeys()) != "":
			at.At(key).Failf("is a path taken for one key: remove it with `pulumi config rm '%s'`, and set it with --path",
				strings.TrimPrefix(key, ctx.Project()+":"))
		default:
			at.At(key).Failf("is not a setting; %s", suggest(name, topKeys()))
		}
	}
	return found, check.List(at.Err())
}

// configKeys lists the stack's keys. A Context only looks keys up, so it is asked
// about those that the language host or the stack file names.
func configKeys(ctx *pulumi.Context, file stackFile) []string {
	var passed map[string]string
	_ = json.Unmarshal([]byte(os.Getenv(pulumi.EnvConfig)), &passed) // an inline program has none
	keys := slices.AppendSeq(slices.Collect(maps.Keys(passed)), maps.Keys(file.config))
	for _, name := range topKeys() {
		keys = append(keys, namespace+name, ctx.Project()+":"+name)
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool {
		_, set := ctx.GetConfig(key)
		return !set
	})
}

// spelling returns the name that key is in any case, if there is one.
func spelling(key string, names []string) string {
	for _, name := range names {
		if strings.EqualFold(name, key) {
			return name
		}
	}
	return ""
}

func distance(a, b string) int {
	return levenshtein.Distance(strings.ToLower(a), strings.ToLower(b), nil)
}

func near(key, name string) bool { return distance(key, name) <= max(2, len(name)/3) }

func suggest(key string, names []string) string {
	nearest := slices.MinFunc(names, func(a, b string) int { return distance(key, a) - distance(key, b) })
	if near(key, nearest) {
		return "did you mean " + nearest + "?"
	}
	return "the choices are " + strings.Join(names, ", ")
}
