package manual_test

import (
	"cmp"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/components"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/")

var (
	marked  = regexp.MustCompile(`(?s)(<!-- (settings|outputs) of (\w+) -->\n).*?(<!-- end -->)`)
	heading = regexp.MustCompile(`(?m)^#+ (.+)$`)
)

func TestTablesFollowTheSource(t *testing.T) {
	pages := glob(t, "docs/*.md")
	m := manual{t: t, source: readSource(t), homes: map[string]string{}}
	for _, page := range pages {
		text := read(t, page)
		for _, at := range marked.FindAllStringSubmatchIndex(text, -1) {
			headings := heading.FindAllStringSubmatch(text[:at[0]], -1)
			title := headings[len(headings)-1][1]
			m.homes[text[at[6]:at[7]]] = "[" + title + "](" + filepath.Base(page) + "#" + anchor(title) + ")"
		}
	}
	for _, name := range []string{"SaltMinionFleet", "RancherCluster", "ICPCluster"} {
		assert.Contains(t, m.homes, name)
		assert.Contains(t, m.homes, name+"Args")
	}
	for _, page := range pages {
		text := read(t, page)
		fresh := marked.ReplaceAllStringFunc(text, func(block string) string {
			parts := marked.FindStringSubmatch(block)
			return parts[1] + m.table(parts[2], parts[3]) + parts[4]
		})
		if *update {
			require.NoError(t, os.WriteFile(page, []byte(fresh), 0o644))
		} else {
			assert.Equal(t, fresh, text, "%s is stale: run go test ./internal/manual -update", page)
		}
	}
}

type manual struct {
	t      *testing.T
	source map[string]structure
	// homes links to each structure that has a table of its own. Any other is spelt
	// out in the table of the field that holds it.
	homes map[string]string
}

func (m manual) table(kind, name string) string {
	require.Contains(m.t, m.source, name)
	if kind == "outputs" {
		return row("Output", "Holds") + "|---|---|\n" + m.outputs(name)
	}
	return row("Setting", "Meaning", "Default", "A change…") + "|---|---|---|---|\n" + m.settings(name, "")
}

func (m manual) settings(name, prefix string) (rows string) {
	for _, f := range m.source[name].fields {
		home := m.homes[f.of]
		switch {
		case f.names != nil && home != "":
			rows += row("`"+prefix+f.key+"`", meaning(f.meaning)+" See "+home+".", f.fallback, f.change)
		case f.names != nil:
			rows += row("`"+prefix+f.key+"`", meaning(f.meaning), f.fallback, f.change)
		case home != "":
			rows += row(allOf(prefix, home), meaning(cmp.Or(f.meaning, m.summary(f.of))), "", "")
		}
		if home == "" {
			rows += m.settings(f.of, prefix+f.below())
		}
	}
	return rows
}

func (m manual) outputs(name string) (rows string) {
	for _, f := range m.source[name].fields {
		var keys []string
		for _, name := range f.names {
			keys = append(keys, "`"+m.outputKey(name)+"`")
		}
		if home := m.homes[f.of]; home != "" {
			rows += row(allOf("", home), meaning(m.summary(f.of)))
		} else if keys != nil {
			require.NotEmpty(m.t, f.meaning, "%s.%s needs a comment", name, f.names[0])
			rows += row(strings.Join(keys, ", "), meaning(f.meaning))
		}
	}
	return rows
}

// outputKey returns the name that a stack gives a component's field.
func (m manual) outputKey(name string) string {
	keys := slices.Concat(
		slices.Collect(maps.Keys(new(components.SaltMinionFleet).Outputs())),
		slices.Collect(maps.Keys(new(components.RancherCluster).Outputs())),
		slices.Collect(maps.Keys(new(components.ICPCluster).Outputs())))
	i := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, name) })
	require.GreaterOrEqual(m.t, i, 0, "no stack output is named after %s", name)
	return keys[i]
}

// summary returns the first sentence of a structure's comment.
func (m manual) summary(name string) string {
	first, _, _ := strings.Cut(m.source[name].doc+" ", ". ")
	return first + "."
}

func allOf(prefix, home string) string {
	if prefix == "" {
		return "All of " + home
	}
	return "`" + prefix + "*`: all of " + home
}

var subject = regexp.MustCompile(`^\w+( and \w+)? (is |are )?`)

// meaning drops the Go name with which a comment starts.
func meaning(comment string) string { return capital(subject.ReplaceAllString(comment, "")) }

func capital(text string) string {
	first := min(1, len(text))
	return strings.ToUpper(text[:first]) + text[first:]
}

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

var punctuation = regexp.MustCompile(`[^\w -]`)

// anchor returns the name by which GitHub links to a heading.
func anchor(title string) string {
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}
