// Command bench is `make bench`: it times Muster and OpenTofu in the lab, and holds them to the targets.
// docs/performance.md has the method. It runs in the lab's folder.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sync/semaphore"

	"github.com/muster/muster/lab/internal/sh"
)

// bench is what all trials share.
type bench struct {
	runs, jobs int
	cases      *regexp.Regexp

	checkout, dir string
	self, program string // this program, and Muster's

	mu      sync.Mutex
	samples samples
	errs    []error
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := dispatch(ctx, os.Args[1:])
	stop()
	if err != nil {
		sh.Say("%v", err)
		os.Exit(1)
	}
}

// dispatch also serves the trials, which run this program again for what needs a process of its own.
func dispatch(ctx context.Context, args []string) error {
	switch {
	case len(args) == 0:
		return runBench(ctx)
	case len(args) == 1 && args[0] == "bare":
		return runBare()
	case len(args) == 1 && args[0] == "automation":
		return upByAutomation(ctx)
	case len(args) == 2 && args[0] == "mocks":
		return runOnMocks(args[1])
	case len(args) == 2 && args[0] == "peak":
		return notePeak(ctx, args[1])
	}
	return errors.New("bench takes its settings from the environment: see docs/performance.md")
}

func runBench(ctx context.Context) error {
	b, err := newBench()
	if err != nil {
		return err
	}
	sh.Say("logs and samples go to %s", b.dir)
	if err := errors.Join(b.save(), sh.Run(exec.CommandContext(ctx, "go", "build", "-C", b.checkout, "-o", b.program))); err != nil {
		return err
	}

	// Every trial has its first run before any has its second, which interleaves the contenders.
	slots := semaphore.NewWeighted(int64(b.jobs))
	var running sync.WaitGroup
	for round := range b.runs {
		for _, t := range trials {
			weight := int64(1)
			if t.alone {
				weight = int64(b.jobs)
			}
			if b.cases.MatchString(t.name) && (round == 0 || !t.once) && slots.Acquire(ctx, weight) == nil {
				running.Go(func() {
					defer slots.Release(weight)
					b.attempt(ctx, t)
				})
			}
		}
	}
	running.Wait()
	fmt.Print(markdown(b.samples.rows()))
	return errors.Join(append(b.errs, b.save(), ctx.Err())...)
}

func newBench() (*bench, error) {
	b := &bench{samples: samples{}}
	var errs [6]error
	b.runs, errs[0] = positive("BENCH_RUNS", "3")
	b.jobs, errs[1] = positive("BENCH_JOBS", "1")
	b.cases, errs[2] = regexp.Compile(os.Getenv("BENCH_CASES"))
	b.checkout, errs[3] = filepath.Abs("..")
	b.self, errs[4] = os.Executable()
	if b.dir = os.Getenv("BENCH_DIR"); b.dir == "" {
		b.dir, errs[5] = os.MkdirTemp("", "muster-bench-")
	}
	b.program = filepath.Join(b.dir, "muster")
	return b, errors.Join(append(errs[:], os.MkdirAll(b.dir, 0o755), b.load())...)
}

func positive(variable, fallback string) (int, error) {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(variable), fallback))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s must be a positive number", variable)
	}
	return n, nil
}

// attempt runs a trial in a new lab. One that fails leaves the others to go on.
func (b *bench) attempt(ctx context.Context, t trial) {
	sh.Say("%s: starting", t.name)
	r := b.newRun(ctx, t.name)
	t.do(r)
	if err := r.close(); err != nil {
		sh.Say("%s: failed: %v", t.name, err)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.errs = append(b.errs, fmt.Errorf("%s failed: see %s", t.name, r.dir))
	}
}
