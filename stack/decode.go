package stack

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/check"
)

const tag = "config"

// decode fills target. With conceal, every single Input becomes a secret, since Pulumi
// says only that the key holds one somewhere; so do the secrets in lists.
func (s *section) decode(target any, conceal bool) check.Errors {
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result: target, TagName: tag, DecodeHook: reader{root: s.root, secret: conceal}.convert,
	})
	if err == nil {
		err = decoder.Decode(s.data)
	}
	mistakes := flatten(err)
	for i, mistake := range mistakes {
		below := mapKey.ReplaceAllString(mistake.Path, ".$1")
		mistakes[i].Path = strings.Replace(strings.TrimSuffix(s.path+"."+below, "."), ".[", "[", 1)
	}
	return mistakes
}

// mapKey is how mapstructure writes a key of a map in a path.
var mapKey = regexp.MustCompile(`\[([^]]*[^]\d][^]]*)]`)

func flatten(err error) check.Errors {
	switch err := err.(type) { //nolint:errorlint // this walks the tree itself
	case nil:
		return nil
	case *mapstructure.DecodeError:
		return check.Errors{{Path: err.Name(), Cause: err.Unwrap().Error()}}
	case interface{ Unwrap() []error }:
		var all check.Errors
		for _, inner := range err.Unwrap() {
			all = append(all, flatten(inner)...)
		}
		return all
	case interface{ Unwrap() error }:
		return flatten(err.Unwrap())
	}
	return check.Errors{{Cause: err.Error()}}
}

// reader converts what people type to the types of the Args.
type reader struct {
	root   string
	secret bool
}

func (r reader) convert(_, to reflect.Type, data any) (any, error) {
	switch to {
	case textInput:
		return r.input(data)
	case reflect.TypeFor[pulumi.StringArrayInput](), reflect.TypeFor[pulumi.StringArray]():
		return r.list(data)
	case freeForm:
		return r.anything(data)
	case reflect.TypeFor[fs.FS]():
		return r.folder(data)
	case reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(strings.TrimSpace(fmt.Sprint(data)))
		return duration, expected(err == nil, "a time with its unit, such as 90s or 10m", data)
	}
	switch to.Kind() {
	case reflect.String:
		return asText(data)
	case reflect.Int:
		number, err := strconv.Atoi(strings.TrimSpace(fmt.Sprint(data)))
		return number, expected(err == nil, "a whole number", data)
	case reflect.Float64:
		number, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(data)), 64)
		return number, expected(err == nil, "a number", data)
	case reflect.Bool:
		on, ok := asSwitch(fmt.Sprint(data))
		return on, expected(ok, "true or false", data)
	case reflect.Slice:
		return asList(data), nil
	case reflect.Struct, reflect.Map:
		_, ok := data.(map[string]any)
		return data, expected(ok, "a mapping", data)
	default:
		return data, nil
	}
}

func (r reader) input(data any) (pulumi.StringInput, error) {
	if listItem, converted := data.(pulumi.StringInput); converted {
		return listItem, nil
	}
	text, err := asText(data)
	if r.secret {
		return pulumi.ToSecret(pulumi.String(text)).(pulumi.StringOutput), err
	}
	return pulumi.String(text), err
}

// list conceals only the entries that are secrets themselves. Some entries name
// resources, which must not be renamed because another field has become a secret.
func (r reader) list(data any) (pulumi.StringArray, error) {
	var list pulumi.StringArray
	for _, item := range asList(data) {
		_, marked := item.(secret)
		input, err := reader{secret: r.secret && marked}.input(item)
		if err != nil {
			return nil, err
		}
		list = append(list, input)
	}
	return list, nil
}

// anything takes a value whose shape only the software it is for knows.
func (r reader) anything(data any) (pulumi.Input, error) {
	value, err := plain(data)
	if r.secret {
		return pulumi.ToSecret(pulumi.Any(value)), err
	}
	return pulumi.Any(value), err
}

func plain(data any) (any, error) {
	var errs []error
	convert := func(item any) any {
		item, err := plain(item)
		errs = append(errs, err)
		return item
	}
	switch data := data.(type) {
	case secret:
		return string(data), nil
	case json.Number:
		if whole, err := data.Int64(); err == nil {
			return whole, nil
		}
		return data.Float64()
	case []any:
		list := make([]any, len(data))
		for i, item := range data {
			list[i] = convert(item)
		}
		return list, errors.Join(errs...)
	case map[string]any:
		mapping := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			mapping[key] = convert(data[key])
		}
		return mapping, errors.Join(errs...)
	}
	return data, nil
}

// folder takes a path from where Pulumi.yaml is.
func (r reader) folder(data any) (fs.FS, error) {
	path, err := asText(data)
	if err != nil {
		return nil, err
	}
	full, err := check.Rooted(r.root)(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(full); err != nil || !info.IsDir() || strings.TrimSpace(path) == "" {
		return nil, fmt.Errorf("must be the path of a folder, from the one that holds Pulumi.yaml, and %q is none", path)
	}
	return os.DirFS(full), nil
}

// asText refuses a number, because YAML has by then turned 3008.10 into 3008.1
// and 007 into 7.
func asText(data any) (string, error) {
	switch data := data.(type) {
	case string:
		return data, nil
	case secret:
		return string(data), nil
	case json.Number, bool:
		return "", fmt.Errorf("must be text, but YAML read it as %s, which may not be what you typed: "+
			"put it in quotes, or set it with --type string", describe(data))
	}
	return "", expected(false, "text (start several lines with |)", data)
}

func asSwitch(text string) (on, ok bool) {
	word := strings.ToLower(strings.TrimSpace(text))
	on = slices.Contains([]string{"true", "yes", "on"}, word)
	return on, on || slices.Contains([]string{"false", "no", "off"}, word)
}

func asList(data any) []any {
	if list, ok := data.([]any); ok {
		return list
	}
	return []any{data}
}

func expected(ok bool, want string, data any) error {
	if ok {
		return nil
	}
	return fmt.Errorf("must be %s, not %s", want, describe(data))
}

// describe does not look into a list or mapping, which may hold a secret.
func describe(data any) string {
	switch data := data.(type) {
	case json.Number:
		return "the number " + data.String()
	case []any:
		return "a list"
	case map[string]any:
		return "a mapping"
	case secret:
		return "the secret that is set"
	case string:
		return strconv.Quote(data)
	}
	return fmt.Sprint(data)
}
