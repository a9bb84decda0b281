package componentstest

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Preview runs the program as `pulumi preview` does on a new stack: whatever only
// a provider could tell is unknown. It does not show which inputs are secret.
func Preview() Option { return func(info *pulumi.RunInfo) { info.DryRun = true } }

// unmarkSecrets is for previews. The SDK's mock monitor fails on an input that is
// both secret and unknown, as every step's connection then is.
func unmarkSecrets(r *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
	if r.Props == nil {
		return nil
	}
	return &pulumi.ResourceTransformationResult{Props: unmarked(reflect.ValueOf(r.Props)).Interface().(pulumi.Input), Opts: r.Opts}
}

// unmarked returns a copy in which no Output, at any depth, is secret.
func unmarked(value reflect.Value) reflect.Value {
	if value.IsZero() {
		return value
	}
	switch input := value.Interface().(type) {
	case pulumi.Resource, pulumi.AssetOrArchive:
		return value
	case pulumi.Output:
		return reflect.ValueOf(pulumi.Unsecret(input))
	}
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	switch value.Kind() {
	case reflect.Interface:
		copied.Set(unmarked(value.Elem()))
	case reflect.Pointer:
		copied.Set(reflect.New(value.Type().Elem()))
		copied.Elem().Set(unmarked(value.Elem()))
	case reflect.Struct:
		for _, field := range copied.Fields() {
			if field.CanSet() {
				field.Set(unmarked(field))
			}
		}
	case reflect.Slice:
		copied.SetZero()
		for _, item := range value.Seq2() {
			copied.Set(reflect.Append(copied, unmarked(item)))
		}
	case reflect.Map:
		copied.Set(reflect.MakeMap(value.Type()))
		for key, item := range value.Seq2() {
			copied.SetMapIndex(key, unmarked(item))
		}
	}
	return copied
}
