package scope

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// CheckGrowth refuses, for BeforeUpdate, a smaller number at a path of the named thing's inputs.
// field is what the user calls it.
func CheckGrowth(name, field string, old, wanted resource.PropertyMap, path ...any) error {
	if from, to := Amount(old, path...), Amount(wanted, path...); to < from {
		return fmt.Errorf("%s has %s %v, which cannot shrink to %v. Undo that", name, field, from, to)
	}
	return nil
}

// Amount returns the number at a path of the inputs, or else zero.
func Amount(inputs resource.PropertyMap, path ...any) float64 {
	value, _ := resource.PropertyPath(path).Get(resource.NewProperty(inputs))
	amount, _ := value.V.(float64)
	return amount
}
