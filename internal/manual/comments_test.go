package manual_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/components/spec"
)

func TestEverySettingSaysItsDefaultAndWhatAChangeDoes(t *testing.T) {
	source := readSource(t)
	for name, structure := range source {
		for _, f := range structure.fields {
			if f.key == "" {
				continue
			}
			assert.True(t, strings.HasPrefix(f.meaning, f.names[0]+" "), "%s.%s needs a comment that starts with its name", name, f.names[0])
			// A plain struct only groups settings, which speak for themselves.
			if _, group := source[f.of]; !group || f.shape != "" {
				assert.NotEmpty(t, f.change, `the comment of %s.%s must go on with "Default: ..." or "Required", then "A change ..."`, name, f.names[0])
			}
		}
	}
}

func TestDefaultsInCommentsAreThoseThatResolveFillsIn(t *testing.T) {
	admins := []string{"198.51.100.7/32"}
	fleet, err := (&spec.SaltMinionFleetArgs{AWS: spec.AWS{AdminCidrs: admins}, Master: spec.SaltMaster{Create: true}}).Resolve()
	require.NoError(t, err)
	fleet.Master.Create = false
	cluster, err := (&spec.RancherClusterArgs{AWS: spec.AWS{AdminCidrs: admins}}).Resolve()
	require.NoError(t, err)
	icp, err := (&spec.ICPClusterArgs{IBM: spec.IBM{AdminCidrs: admins, Datacenter: "dal10"}}).Resolve()
	require.NoError(t, err)

	source := readSource(t)
	var compare func(reflect.Value)
	compare = func(parent reflect.Value) {
		for _, f := range source[parent.Type().Name()].fields {
			name := slices.Concat(f.names, []string{f.of})[0]
			switch value := reflect.Indirect(parent.FieldByName(name)); {
			case value.Kind() == reflect.Struct:
				compare(value)
			case value.IsValid() && !value.IsZero() && strings.HasPrefix(f.fallback, "`"):
				assert.Contains(t, f.fallback, "`"+asTyped(value.Interface())+"`", "%s.%s", parent.Type(), name)
			}
		}
	}
	for _, resolved := range []any{fleet, cluster, icp} {
		compare(reflect.ValueOf(resolved))
	}
}

func asTyped(value any) string {
	if duration, ok := value.(time.Duration); ok {
		return fmt.Sprint(duration.Minutes(), "m")
	}
	return fmt.Sprint(value)
}
