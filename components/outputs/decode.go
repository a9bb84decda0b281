package outputs

import (
	"encoding/json"
	"errors"
	"fmt"
)

// ErrAbsent is Decode's error for an output that the stack does not have.
var ErrAbsent = errors.New("the stack has no such output: its name differs, or no `up` has succeeded yet")

// Component is the outputs of any of the components.
type Component interface {
	Salt | Rancher | ICP
	// kind returns the component's name, and a field that no other has.
	kind() (name, field string)
}

func (Salt) kind() (string, string)    { return "SaltMinionFleet", "masterFinger" }
func (Rancher) kind() (string, string) { return "RancherCluster", "kubeconfig" }
func (ICP) kind() (string, string)     { return "ICPCluster", "registryAddress" }

// Decode reads one stack output: the Value of an auto.OutputValue, or a
// json.RawMessage from `pulumi stack output NAME --json --show-secrets`.
//
// Another release of Muster may have deployed the stack, so an unknown field is
// passed over, and one that the stack lacks stays empty.
func Decode[T Component](value any) (T, error) {
	var decoded, none T
	name, field := none.kind()
	if err := decode(value, field, &decoded); err != nil {
		return none, fmt.Errorf("outputs of %s: %w", name, err)
	}
	return decoded, nil
}

func decode(value any, required string, target any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if string(text) == "null" {
		return ErrAbsent
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(text, &fields) != nil || fields[required] == nil {
		return fmt.Errorf("this %T has no field %s, so it is not what that component's Outputs method exports", value, required)
	}
	return json.Unmarshal(text, target)
}
