package main

import (
	"encoding/json"
	"fmt"
	"runtime"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/lab/internal/hosts"
	"github.com/muster/muster/stack"
)

// runOnMocks takes a stack's config in YAML, and prints the seconds that its program takes and the MB that it allocates.
func runOnMocks(config string) error {
	systems := map[string]any{"muster:adminCidrs": []string{hosts.OperatorPublic}}
	if err := yaml.Unmarshal([]byte(config), &systems); err != nil {
		return err
	}
	options := []componentstest.Option{componentstest.Config("aws:region", "us-east-1")}
	for key, settings := range systems {
		text, err := json.Marshal(settings)
		if err != nil {
			return err
		}
		options = append(options, componentstest.Config(key, string(text)))
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	_, err := componentstest.Try(stack.Program, options...)
	runtime.ReadMemStats(&after)
	fmt.Println(time.Since(start).Seconds(), float64(after.TotalAlloc-before.TotalAlloc)/1e6)
	return err
}
