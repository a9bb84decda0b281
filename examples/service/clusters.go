//go:build unix

package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/events"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optdestroy"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components"
	"github.com/muster/muster/components/outputs"
)

const (
	project = "clusters"
	// output names both the component and the stack's output.
	output = "rancher"
	// parallel is generous because most operations only wait for a machine.
	parallel = 64
)

var (
	errBusy      = errors.New("another operation on this cluster has not ended")
	errNoCluster = errors.New("there is no such cluster")
)

// clusters keeps each cluster in a stack of its name. Operations on different
// clusters may run at once.
type clusters struct {
	dir, region string
	cli         auto.PulumiCommand
	busy        sync.Map // holds the names of the clusters that are being changed
}

func newClusters(dir, region string) (*clusters, error) {
	cli, err := auto.NewPulumiCommand(nil)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	return &clusters{dir: dir, region: region, cli: patientCLI{cli}}, os.MkdirAll(dir, 0o700)
}

// apply creates the cluster, scales it, or finishes what a cancelled call began.
func (c *clusters) apply(ctx context.Context, args *components.RancherClusterArgs, report func(progress)) (outputs.Rancher, error) {
	var result auto.UpResult
	err := c.change(ctx, args.ClusterName, auto.UpsertStack, func(stack auto.Stack) error {
		stack.Workspace().SetProgram(func(ctx *pulumi.Context) error {
			cluster, err := components.NewRancherCluster(ctx, output, args)
			if err == nil {
				ctx.Export(output, cluster.Outputs())
			}
			return err
		})
		if err := stack.SetConfig(ctx, "aws:region", auto.ConfigValue{Value: c.region}); err != nil {
			return err
		}
		return follow(report, func(stream chan<- events.EngineEvent) (err error) {
			result, err = stack.Up(ctx, optup.EventStreams(stream), optup.Parallel(parallel))
			return err
		})
	})
	if err != nil {
		return outputs.Rancher{}, err
	}
	return outputs.Decode[outputs.Rancher](result.Outputs[output].Value)
}

// destroy removes the cluster, and then its stack.
func (c *clusters) destroy(ctx context.Context, name string, report func(progress)) error {
	return c.change(ctx, name, auto.SelectStack, func(stack auto.Stack) error {
		return follow(report, func(stream chan<- events.EngineEvent) error {
			_, err := stack.Destroy(ctx, optdestroy.EventStreams(stream), optdestroy.Parallel(parallel), optdestroy.Remove())
			return err
		})
	})
}

// read returns the outputs of the last apply that succeeded.
func (c *clusters) read(ctx context.Context, name string) (outputs.Rancher, error) {
	stack, done, err := c.open(ctx, name, auto.SelectStack)
	if err != nil {
		return outputs.Rancher{}, err
	}
	defer done()
	all, err := stack.Outputs(ctx)
	if err != nil {
		return outputs.Rancher{}, err
	}
	return outputs.Decode[outputs.Rancher](all[output].Value)
}

// An opener is auto.UpsertStack or auto.SelectStack.
type opener func(context.Context, string, auto.Workspace) (auto.Stack, error)

// change runs one operation at a time on a stack, and leaves it ready for the next.
func (c *clusters) change(ctx context.Context, name string, find opener, operate func(auto.Stack) error) error {
	if _, taken := c.busy.LoadOrStore(name, true); taken {
		return errBusy
	}
	defer c.busy.Delete(name)
	stack, done, err := c.open(ctx, name, find)
	if err != nil {
		return err
	}
	defer done()
	if err = operate(stack); err == nil || ctx.Err() == nil {
		return err
	}
	if diedOfSignal(err) {
		// The CLI handles an interrupt only while its engine runs, and holds the stack's
		// lock from a little before until a little after.
		return errors.Join(ctx.Err(), stack.Cancel(context.WithoutCancel(ctx)))
	}
	return ctx.Err()
}

// open gives each call a workspace of its own, which done removes. The state is in
// the backend. Without a Project, the SDK would make one from the working directory.
func (c *clusters) open(ctx context.Context, name string, find opener) (stack auto.Stack, done func(), err error) {
	dir, err := os.MkdirTemp(c.dir, "workspace-")
	if err != nil {
		return stack, nil, err
	}
	done = func() { os.RemoveAll(dir) }
	space, err := auto.NewLocalWorkspace(ctx, auto.WorkDir(dir), auto.Pulumi(c.cli),
		auto.Project(workspace.Project{Name: project, Runtime: workspace.NewProjectRuntimeInfo("go", nil)}))
	if err == nil {
		stack, err = find(ctx, name, space)
	}
	if auto.IsSelectStack404Error(err) {
		err = errNoCluster
	}
	if err != nil {
		done()
	}
	return stack, done, err
}
