package stack

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/check"
)

// maxKeyBytes is what Linux allows the variable in which Pulumi passes the configuration.
const maxKeyBytes = 128 << 10

// config is a stack's configuration.
type config struct {
	ctx  *pulumi.Context
	file stackFile
	// keys has the spelling of each of topKeys that is set.
	keys map[string]string
}

func readConfig(ctx *pulumi.Context) (config, check.Errors) {
	file := readStackFile(ctx)
	keys, strays := findKeys(ctx, file)
	return config{ctx, file, keys}, slices.Concat(file.ignored, strays)
}

// A section is the value of one of topKeys, inspected and ready to decode.
type section struct {
	inspection
	path     string
	data     any
	mistakes check.Errors
}

// section returns nil for a key that is not set.
func (c config) section(name string, to reflect.Type) *section {
	key, set := c.keys[name]
	if !set {
		return nil
	}
	text, _ := c.ctx.GetConfig(key)
	s := &section{inspection: inspection{anySecret: c.ctx.IsConfigSecret(key), root: c.ctx.RootDirectory()}, path: namespace + name}
	at := check.Root().At(s.path)
	if at.Require(len(text) <= maxKeyBytes, "comes to %d bytes, and the limit is %d", len(text), maxKeyBytes) {
		s.data = s.value(at, parse(text), c.file.config[key], to)
	}
	s.mistakes = check.List(at.Err())
	return s
}

// has tells whether the section names a setting, if only to leave it empty.
func (s *section) has(name string) bool {
	mapping, _ := s.data.(map[string]any)
	return spelling(name, slices.Collect(maps.Keys(mapping))) != ""
}

// parse reads a value as Pulumi passes it: a list or mapping as JSON, a scalar as
// it is, and a blank as empty text.
func parse(text string) any {
	if text == "" {
		return nil
	}
	var data any = text
	if json.Valid([]byte(text)) {
		parser := json.NewDecoder(strings.NewReader(text))
		parser.UseNumber()
		_ = parser.Decode(&data) // valid, as just checked
	}
	return data
}

// report adds the mistakes of a later pass. It drops those in a field that is wrong
// already, and so empty through no second mistake.
func (s *section) report(later check.Errors) {
	earlier := s.mistakes
	for _, mistake := range later {
		if !slices.ContainsFunc(earlier, func(e check.Error) bool { return within(mistake.Path, e.Path) }) {
			s.mistakes = append(s.mistakes, check.Error{Path: mistake.Path, Cause: s.redact(mistake.Cause)})
		}
	}
}

func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
