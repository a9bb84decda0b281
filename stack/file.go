package stack

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"go.yaml.in/yaml/v3"

	"github.com/muster/muster/internal/check"
)

// A stackFile is Pulumi.STACK.yaml as it was typed. Values never come from it. It
// tells what Pulumi does not pass on: how a value was spelt, and whether it is secret.
type stackFile struct {
	config map[string]typed
	// ignored is what the file holds and Pulumi passes over.
	ignored check.Errors
}

// readStackFile returns an empty one for a stack that has no file of its own.
func readStackFile(ctx *pulumi.Context) stackFile {
	text, err := stackFileText(ctx)
	documents := yaml.NewDecoder(bytes.NewReader(text))
	var first yaml.Node
	if err != nil || documents.Decode(&first) != nil {
		return stackFile{}
	}
	at, file, top := check.Root(), stackFile{config: map[string]typed{}}, typed{first.Content[0]}.fields()
	for _, key := range slices.Sorted(maps.Keys(top)) {
		at.At(key).Require(!strings.Contains(key, ":") && spelling(key, topKeys()) == "",
			"is outside config, where Pulumi ignores it: indent it under config:")
		at.At(key).Require(key == "config" || !near(key, "config"), "is ignored by Pulumi; did you mean config?")
	}
	config := top["config"].fields()
	for _, key := range slices.Sorted(maps.Keys(config)) {
		full := key
		if !strings.Contains(key, ":") {
			full = ctx.Project() + ":" + key
			at.At(full).Require(config[full].Node == nil, "is also set as %s, and Pulumi would keep only one", key)
		}
		file.config[full] = config[key]
	}
	for next := new(yaml.Node); documents.Decode(next) == nil; {
		at.At(fmt.Sprint("line ", next.Line)).Require(len(next.Content[0].Content) == 0,
			"starts a second YAML document, which Pulumi ignores: remove the ---")
	}
	file.ignored = check.List(at.Err())
	return file
}

func stackFileText(ctx *pulumi.Context) ([]byte, error) {
	if ctx.RootDirectory() == "" {
		return nil, os.ErrNotExist
	}
	path, err := workspace.DetectProjectPathFrom(ctx.RootDirectory())
	if err != nil || path == "" {
		return nil, os.ErrNotExist
	}
	project, err := workspace.LoadProject(path)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(workspace.ProjectStackPath(path, project, tokens.QName(ctx.Stack())))
}

// typed is one value in a stackFile. The zero one is a value that came from elsewhere.
type typed struct{ *yaml.Node }

func follow(node *yaml.Node) typed {
	if node.Alias != nil {
		return typed{node.Alias}
	}
	return typed{node}
}

// fields returns a mapping's values by their keys as spelt, those merged in with << too.
func (t typed) fields() map[string]typed {
	var nodes map[string]yaml.Node
	if t.Node == nil || t.Decode(&nodes) != nil {
		return nil
	}
	fields := map[string]typed{}
	for key, node := range nodes {
		fields[key] = follow(&node)
	}
	return fields
}

// item is an element of a list, or the one value that stands for a list.
func (t typed) item(i int) typed {
	switch {
	case t.Node == nil || t.Kind != yaml.SequenceNode:
		return t
	case i < len(t.Content):
		return follow(t.Content[i])
	}
	return typed{}
}

func (t typed) isSecret() bool {
	fields := t.fields()
	return len(fields) == 1 && fields["secure"].Node != nil
}

// passSecrecy returns a field of t, or t itself if that is one secret: all in it is then secret.
func (t typed) passSecrecy(field typed) typed {
	if t.isSecret() {
		return t
	}
	return field
}

// bare returns the spelling of a scalar that has no quotes.
func (t typed) bare() string {
	if t.Node == nil || t.Kind != yaml.ScalarNode || t.Style != 0 {
		return ""
	}
	return t.Value
}

// readAs returns what YAML makes of a bare word.
func readAs(word string) any {
	var value any
	if err := (&yaml.Node{Kind: yaml.ScalarNode, Value: word}).Decode(&value); err != nil {
		return word
	}
	return value
}
