package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/muster/muster/lab/internal/hosts"
	"github.com/muster/muster/lab/internal/profile"
	"github.com/muster/muster/lab/internal/sh"
)

// run is one trial's lab and folder. After its first failure it does and records nothing more.
type run struct {
	*bench
	ctx           context.Context
	trial         string
	lab, dir, cwd string
	switches      []string
	err           error
}

func (b *bench) newRun(ctx context.Context, trial string) *run {
	dir, err := os.MkdirTemp(b.dir, strings.ReplaceAll(trial, "/", "-")+"-")
	return &run{bench: b, ctx: ctx, trial: trial, lab: "bench-" + filepath.Base(dir), dir: dir, cwd: dir, err: err}
}

func (r *run) close() error {
	r.ctx = context.WithoutCancel(r.ctx)
	return errors.Join(r.err, sh.Run(r.command("ctl", "down")))
}

// check notes a failure, and tells whether there has been none.
func (r *run) check(errs ...error) bool {
	r.err = cmp.Or(r.err, errors.Join(errs...))
	return r.err == nil
}

func (r *run) turnOn(s profile.Switch) { r.switches = append(r.switches, string(s)+"=1") }

func (r *run) write(name, content string) {
	path := filepath.Join(r.cwd, name)
	_ = r.err == nil && r.check(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o700))
}

func (r *run) encode(value any) string {
	text, err := json.Marshal(value)
	r.check(err)
	return string(text)
}

// command prepares lab/run or lab/ctl.
func (r *run) command(script string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.ctx, filepath.Join(r.checkout, "lab", script), args...)
	cmd.Dir = r.cwd
	cmd.Env = append(os.Environ(), "LAB_NAME="+r.lab, string(profile.Latency)+"=", string(profile.HostsOff)+"=")
	cmd.Env = append(cmd.Env, r.switches...)
	return cmd
}

func (r *run) output(cmd *exec.Cmd) string {
	if r.err != nil {
		return ""
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.check(fmt.Errorf("%.200s: %w\n%s%s", cmd, err, out, &stderr))
	}
	return strings.TrimSpace(string(out))
}

func (r *run) inLab(args ...string) string { return r.output(r.command("run", args...)) }

// stopwatch reads the time, and the processor time of the whole lab: hosts, cloud, engine and program.
func (r *run) stopwatch() func() sample {
	read := func() time.Duration {
		cpu, err := hosts.LabCgroup(r.lab).CPU()
		r.check(err)
		return cpu
	}
	start, cpu := time.Now(), read()
	return func() sample { return sample{time.Since(start).Seconds(), (read() - cpu).Seconds()} }
}

// timed runs a command in the lab, and keeps its output in NAME.log, each line behind the seconds that had passed.
// It returns a stopwatch that was started with the command, and so leaves out lab/run's own work.
func (r *run) timed(name string, args ...string) (elapsed func() sample) {
	elapsed = func() sample { return sample{} }
	const begin = "The clock starts."
	cmd := r.command("run", append([]string{"sh", "-c", `echo "$0" && exec "$@"`, begin}, args...)...)
	output, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	file, fileErr := os.Create(filepath.Join(r.dir, name+".log"))
	if fileErr == nil {
		defer file.Close()
	}
	if !r.check(err, fileErr) || !r.check(cmd.Start()) {
		return elapsed
	}
	start, lines := time.Now(), bufio.NewScanner(output)
	for lines.Buffer(nil, 1<<30); lines.Scan(); {
		if lines.Text() == begin {
			start, elapsed = time.Now(), r.stopwatch()
		}
		fmt.Fprintf(file, "%6.1f %s\n", time.Since(start).Seconds(), lines.Text())
	}
	if err := cmd.Wait(); err != nil {
		r.check(fmt.Errorf("%s: %w: see %s", args[0], err, file.Name()))
	}
	return elapsed
}
