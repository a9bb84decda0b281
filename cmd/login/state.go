package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

// A resource is an entry in a stack's state. Unlike the stack's outputs, it is there
// even if the run that made it went on to fail.
type resource struct {
	URN, Type, Parent, ID string
	// Delete marks one that has been replaced.
	Delete          bool
	IgnoreChanges   []string
	Inputs, Outputs json.RawMessage
}

// readState takes what `pulumi stack export --show-secrets` prints.
func readState(export []byte) ([]resource, error) {
	var state struct {
		Deployment struct{ Resources []resource }
	}
	if err := json.Unmarshal(export, &state); err != nil {
		return nil, fmt.Errorf("reading the stack's state: %w", err)
	}
	var live []resource
	for _, r := range state.Deployment.Resources {
		if !r.Delete {
			live = append(live, r)
		}
	}
	return live, nil
}

func nameIn(urn string) string {
	parts := strings.SplitN(urn, "::", 4)
	return parts[len(parts)-1]
}

// decode fills target from a resource's inputs or outputs, secret or not.
func decode(properties json.RawMessage, target any) error {
	if properties == nil {
		return nil
	}
	var value any
	if err := json.Unmarshal(properties, &value); err != nil {
		return err
	}
	plain, err := json.Marshal(reveal(value))
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, target)
}

// The state wraps a secret in an object that has this key and value.
const signatureKey, secretSignature = "4dabf18193072939515e22adb298388d", "1b47061264138c4ac30d75fd1eb44270"

func reveal(value any) any {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = reveal(item)
		}
	case map[string]any:
		var inner any
		if text, _ := value["plaintext"].(string); value[signatureKey] == secretSignature && json.Unmarshal([]byte(text), &inner) == nil {
			return reveal(inner)
		}
		for key, item := range value {
			value[key] = reveal(item)
		}
	}
	return value
}
