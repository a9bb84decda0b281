package stack_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/stack"
)

func TestAnInlineProgramTakesNoFolderFromItsWorkingDirectory(t *testing.T) {
	_, err := componentstest.Try(stack.Program, componentstest.Folder(""),
		componentstest.Config("muster:salt", `{"adminCidrs": ["198.51.100.7"], "master": {"create": true, "states": "."}}`))
	assert.ErrorContains(t, err, "muster:salt.master.states: must be an absolute path")
}
