package main

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// progress matches the engine's lines about an operation, as timed keeps them: the time, the type's last part and the name.
var progress = regexp.MustCompile(`(?m)^ *([\d.]+) +[-+~]+ +\S+:(\w+) (\S+) (?:creat|updat)(ing|ed)\b`)

// criticalPath lists the operation that ended last, and before each the one of its dependencies that ended last.
// Time between two of them went to the engine, or to waiting for a slot.
func criticalPath(output string, resources []apitype.ResourceV3) string {
	began, ended := map[string]float64{}, map[string]float64{}
	for _, line := range progress.FindAllStringSubmatch(output, -1) {
		at, _ := strconv.ParseFloat(line[1], 64) // the pattern has only let a number through
		if name := line[2] + " " + line[3]; line[4] == "ed" {
			ended[name] = at
		} else if _, seen := began[name]; !seen {
			began[name] = at
		}
	}
	nameOf := func(urn resource.URN) string { return urn.Type().Name().String() + " " + urn.Name() }
	var candidates []resource.URN
	dependencies := map[resource.URN][]resource.URN{}
	for _, r := range resources {
		if r.Custom {
			candidates, dependencies[r.URN] = append(candidates, r.URN), r.Dependencies
		}
	}
	for path := ""; ; {
		var last resource.URN
		var end float64
		for _, urn := range candidates {
			if at := ended[nameOf(urn)]; at > end {
				last, end = urn, at
			}
		}
		if last == "" {
			return " began  ended\n" + path
		}
		path, candidates = fmt.Sprintf("%6.1f %6.1f %s\n", began[nameOf(last)], end, nameOf(last))+path, dependencies[last]
	}
}
