// Package stack turns a stack's configuration into components, and their outputs
// into the stack's.
package stack

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components"
	"github.com/muster/muster/internal/check"
)

const (
	namespace  = "muster:"
	adminCidrs = "adminCidrs"
)

var systems = []system{
	systemOf("salt", components.NewSaltMinionFleet),
	systemOf("rancher", components.NewRancherCluster),
	systemOf("icp", components.NewICPCluster),
}

// Program builds each system whose key is in the stack's configuration. It
// reports all mistakes together, before it registers anything.
func Program(ctx *pulumi.Context) error {
	config, mistakes := readConfig(ctx)
	admins, wrong := config.admins()
	mistakes = append(mistakes, wrong...)

	var builds []func() error
	var keys []string
	for _, system := range systems {
		build, found := system.load(config, admins)
		for _, mistake := range found {
			// Each system repeats what is wrong with the stack's adminCidrs.
			if !slices.Contains(mistakes, mistake) && (len(wrong) == 0 || !within(mistake.Path, namespace+adminCidrs)) {
				mistakes = append(mistakes, mistake)
			}
		}
		if keys = append(keys, namespace+system.key); build != nil {
			builds = append(builds, build)
		}
	}
	if len(mistakes) > 0 {
		return fmt.Errorf("the stack's configuration needs changes:\n%w", mistakes)
	}
	if len(builds) == 0 {
		return errors.New("the stack describes nothing to build: set " + strings.Join(keys, " or ") +
			", as in `pulumi config set --path salt.master.create true`, or start from a file in examples/stacks")
	}
	for _, build := range builds {
		if err := build(); err != nil {
			return err
		}
	}
	return nil
}

// admins returns the stack's own adminCidrs.
func (c config) admins() (admins []string, mistakes check.Errors) {
	section := c.section(adminCidrs, reflect.TypeFor[[]string]())
	if section == nil {
		return nil, nil
	}
	section.report(section.decode(&admins, false))
	at := check.Root().At(section.path)
	// No entry takes a secret, so it does not matter that only a stack file says which is one.
	if !at.Require(!section.anySecret || len(section.secrets) > 0, cannotBeSecret) {
		return nil, check.List(at.Err())
	}
	at.Texts(admins, check.CIDR)
	section.report(check.List(at.Err()))
	return admins, section.mistakes
}
