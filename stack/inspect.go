package stack

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components/spec"
	"github.com/muster/muster/internal/check"
)

var (
	freeForm  = reflect.TypeFor[pulumi.Input]()
	textInput = reflect.TypeFor[pulumi.StringInput]()
)

// An inspection finds what decoding would drop, misread or expose without a word.
type inspection struct {
	// anySecret is Pulumi's word that the key holds a secret somewhere.
	anySecret bool
	secrets   []string
	// root is the folder that holds Pulumi.yaml.
	root string
}

// value checks data that is meant for the type to, and returns it with its secrets marked.
func (in *inspection) value(at check.Field, data any, source typed, to reflect.Type) any {
	mapping, isMapping := data.(map[string]any)
	_, isList := data.([]any)
	switch {
	case data == nil:
	case to.Kind() == reflect.Pointer:
		return in.value(at, data, source, to.Elem())
	case to == reflect.TypeFor[pulumi.StringArrayInput]():
		return in.list(at, asList(data), source, textInput)
	case to.Kind() == reflect.Slice:
		return in.list(at, asList(data), source, to.Elem())
	case to == freeForm && isList:
		return in.list(at, asList(data), source, to)
	case to == freeForm && isMapping:
		in.entries(at, mapping, source, to)
	case to.Kind() == reflect.Map && isMapping:
		in.entries(at, mapping, source, to.Elem())
	case to.Kind() == reflect.Struct && isMapping:
		in.settings(at, mapping, source, to)
	default:
		return in.scalar(at, data, source, to)
	}
	return data
}

func (in *inspection) list(at check.Field, items []any, source typed, of reflect.Type) []any {
	if !at.Entries(len(items)) {
		return nil
	}
	for i, item := range items {
		at.Index(i).Require(item != nil || of == freeForm, "has no value: give one, or remove the entry")
		items[i] = in.value(at.Index(i), item, source.item(i), of)
	}
	return items
}

func (in *inspection) entries(at check.Field, mapping map[string]any, source typed, of reflect.Type) {
	if !at.Entries(len(mapping)) {
		clear(mapping)
	}
	sources := source.fields()
	for _, key := range slices.Sorted(maps.Keys(sources)) {
		read := fmt.Sprint(readAs(key))
		_, kept := mapping[key]
		_, respelt := mapping[read]
		at.At(key).Require(kept || !respelt || isDate(read), "is a key that YAML reads as %s: put it in quotes", read)
	}
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		at.At(key).Require(!isDate(key), "is a key that %s", wasDate)
		_, nested := mapping[key].(map[string]any)
		at.At(key).Require(!nested || (of != textInput && of.Kind() != reflect.String),
			`must be text, not a mapping; with --path, a key that has dots is written ["a.b"]`)
		mapping[key] = in.value(at.At(key), mapping[key], source.passSecrecy(sources[key]), of)
	}
}

func (in *inspection) settings(at check.Field, mapping map[string]any, source typed, of reflect.Type) {
	fields, sources, seen := fieldsOf(of), source.fields(), map[string]string{}
	names := slices.Sorted(maps.Keys(fields))
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		switch name := spelling(key, names); {
		case name == "":
			at.At(key).Failf("is not a setting; %s", suggest(key, names))
		case seen[name] != "":
			at.At(key).Failf("is also set as %s", seen[name])
		default:
			seen[name] = key
			mapping[key] = in.value(at.At(name), mapping[key], source.passSecrecy(sources[key]), fields[name])
			if path, _ := mapping[key].(string); of == reflect.TypeFor[spec.File]() && name == "path" && path != "" {
				mapping[key] = at.At(name).Text(path, check.Rooted(in.root))
			}
			standsForDefault(at.At(name), mapping[key], fields[name])
		}
	}
}

func fieldsOf(structure reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(structure) {
		if !field.Anonymous {
			fields[field.Tag.Get(tag)] = field.Type
		}
	}
	return fields
}

// standsForDefault refuses a value that the Args could not tell from a setting left out.
func standsForDefault(at check.Field, data any, to reflect.Type) {
	text := strings.TrimSpace(fmt.Sprint(data))
	switch to.Kind() {
	case reflect.Map, reflect.Slice, reflect.Struct:
		return // blank is as good as empty
	case reflect.Int, reflect.Float64:
		number, err := strconv.ParseFloat(text, 64)
		at.Require(err != nil || number != 0, "cannot be 0: leave it out for the default")
	case reflect.Int64:
		duration, err := time.ParseDuration(text)
		at.Require(err != nil || duration != 0, "cannot be 0: leave it out for the default")
	default:
	}
	at.Require(data != nil, "has no value: give one, or leave it out for the default")
}

const wasDate = "YAML read as a date, and Pulumi has added a time and zone: write it again, in quotes"

// isDate knows the form in which Pulumi passes on a YAML timestamp.
func isDate(text string) bool {
	_, err := time.Parse("2006-01-02 15:04:05 -0700", text[:max(0, strings.LastIndexByte(text, ' '))])
	return err == nil
}

func (in *inspection) scalar(at check.Field, data any, source typed, to reflect.Type) any {
	switch data := data.(type) {
	case json.Number:
		if to == freeForm || to.Kind() == reflect.Int || to.Kind() == reflect.Float64 {
			checkNumber(at, data, source.bare(), to == freeForm)
		}
	case string:
		if in.anySecret && source.isSecret() {
			in.secrets = append(in.secrets, data)
			at.Require(takesSecret(at.Path(), data, to), cannotBeSecret)
			return secret(data)
		}
		at.Require(!isDate(data), "is text that %s", wasDate)
		// Pulumi takes these for text, and Salt, Helm and Ansible for booleans.
		_, isSwitch := asSwitch(data)
		at.Require(to != freeForm || !isSwitch || source.bare() != data,
			"%s is ambiguous: write true or false, or put it in quotes; `pulumi config set` adds none to a value "+
				"that it overwrites, so `pulumi config rm --path` that first", data)
		// With no stack file to say which text is the secret, it is any that can be.
		if in.anySecret && source.Node == nil && (to == freeForm || keepsSecret(at.Path(), data)) {
			in.secrets = append(in.secrets, data)
			return secret(data)
		}
	}
	return data
}

// checkNumber refuses a number that is no longer what was typed. Where it may have
// been meant as text, every character counts.
func checkNumber(at check.Field, number json.Number, spelt string, mayBeText bool) {
	value, _ := number.Float64()
	if _, err := number.Int64(); err != nil && max(value, -value) >= 1<<63 {
		at.Failf("is a number too large for Pulumi to keep its digits: write it again, in quotes")
		return
	}
	// With --config-file, the stack's own file is not where the number came from.
	read, err := strconv.ParseFloat(fmt.Sprint(readAs(spelt)), 64)
	asPulumiWrites := strconv.FormatFloat(value, 'g', -1, 64)
	if err != nil || read != value || spelt == number.String() || spelt == asPulumiWrites {
		return
	}
	decimal, _ := strconv.ParseFloat(spelt, 64)
	at.Require(!mayBeText && decimal == value, "YAML reads %s as %s: write that, or put it in quotes", spelt, number)
}

// redact takes the secrets out of a message that quotes them. Pulumi masks only
// those that appear character for character.
func (in *inspection) redact(message string) string {
	for _, text := range in.secrets {
		for _, form := range []string{text, strings.TrimSpace(text), strings.ToLower(strings.TrimSpace(text))} {
			message = strings.ReplaceAll(message, strconv.Quote(form), "[secret]")
		}
	}
	return message
}
