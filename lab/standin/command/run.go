package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/muster/muster/lab/internal/profile"
)

// run runs a script on the host and keeps its output in c. Flaw: once started, it is never interrupted.
func (c *command) run(ctx context.Context, script string, status func(string)) error {
	if profile.HostsOff.On() {
		return c.pretend()
	}
	client, err := c.Connection.dial(ctx, status)
	if err != nil {
		return err
	}
	session, err := client.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()

	for name, previous := range map[string]string{"PULUMI_COMMAND_STDOUT": c.Stdout, "PULUMI_COMMAND_STDERR": c.Stderr} {
		if c.AddPreviousOutputInEnv && previous != "" && session.Setenv(name, previous) != nil {
			status("the host refused the variable " + name)
		}
	}

	var stdout, stderr strings.Builder
	var both transcript
	shown, finishShowing := showLines(status)
	stream := func(name string, own io.Writer) io.Writer {
		if c.Logging == "" || c.Logging == "stdoutAndStderr" || c.Logging == name {
			return io.MultiWriter(own, &both, shown)
		}
		return io.MultiWriter(own, &both)
	}
	session.Stdin = strings.NewReader(c.Stdin)
	session.Stdout, session.Stderr = stream("stdout", &stdout), stream("stderr", &stderr)
	err = session.Run(script)
	finishShowing()
	if err != nil {
		// Flaw: the error holds the script and both streams, whatever logging says.
		return fmt.Errorf("%w: running %q:\n%s", err, script, both.text.String())
	}
	c.Stdout, c.Stderr = strings.TrimSuffix(stdout.String(), "\n"), strings.TrimSuffix(stderr.String(), "\n")
	return nil
}

// showLines returns a writer whose lines go to status. Flaw: a line over 64 KiB blocks it for ever.
func showLines(status func(string)) (w io.Writer, finish func()) {
	reader, writer := io.Pipe()
	var showing sync.WaitGroup
	showing.Go(func() {
		for lines := bufio.NewScanner(reader); lines.Scan(); {
			status(lines.Text())
		}
	})
	return writer, func() {
		writer.Close()
		showing.Wait()
	}
}

// transcript interleaves the two streams.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}
