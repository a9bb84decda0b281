// Package profile holds the two ways in which a lab can be set up for measuring: with a cloud's delays, and without hosts.
package profile

import (
	"errors"
	"os"
	"path/filepath"
	"time"
)

// The delays of a lab with Latency. They are assumptions, not measurements of a cloud.
const (
	EC2Boot     = 20 * time.Second // from the launch until SSH answers and user data's commands run
	Download    = 20 * time.Second // of an install's main package or tarball
	Service     = 10 * time.Second // for each start or restart
	Chart       = 20 * time.Second // for each install or upgrade of Rancher's
	IBMMachine  = 60 * time.Second
	IBMShare    = 20 * time.Second
	IBMBalancer = 40 * time.Second
)

// A Switch is an environment variable. Once lab/run has seen it set, it stays on until the lab goes down.
type Switch string

// The switches.
const (
	Latency  Switch = "LAB_LATENCY"
	HostsOff Switch = "LAB_HOSTS_OFF"
)

// On tells a program that lab/run has started, or one of the delayed services, whether the switch is on.
func (s Switch) On() bool { return os.Getenv(string(s)) == "1" }

// OnIn tells whether it is on in the lab whose state is in dir.
func (s Switch) OnIn(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, string(s)))
	return err == nil
}

// Latch turns on in a lab the switches that are on in this process, and the reverse.
func Latch(dir string) error {
	var errs []error
	for _, s := range []Switch{Latency, HostsOff} {
		if s.On() || s.OnIn(dir) {
			errs = append(errs, os.WriteFile(filepath.Join(dir, string(s)), nil, 0o644), os.Setenv(string(s), "1"))
		}
	}
	return errors.Join(errs...)
}
