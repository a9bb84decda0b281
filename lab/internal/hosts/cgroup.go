package hosts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const cgroupMount = "/sys/fs/cgroup"

// Cgroup is the folder of a version 2 control group. Each host has one: its systemd needs a tree to itself,
// and it lets the lab freeze or end all of a host's processes at once.
type Cgroup string

// LabCgroup returns the group that holds those of a lab's hosts and of its server.
func LabCgroup(lab string) Cgroup {
	return Cgroup(unifiedHierarchy()).Child("muster-lab-" + lab)
}

// unifiedHierarchy finds version 2, which a machine in hybrid mode keeps in a subfolder.
func unifiedHierarchy() string {
	if _, err := os.Stat(cgroupMount + "/unified/cgroup.procs"); err == nil {
		return cgroupMount + "/unified"
	}
	return cgroupMount
}

// Child returns a group within c.
func (c Cgroup) Child(name string) Cgroup {
	return Cgroup(filepath.Join(string(c), name))
}

// Init returns the process ID, as the caller sees it, of the systemd of the host in c.
func (c Cgroup) Init() (int, error) {
	pids, err := os.ReadFile(string(c) + "/payload/init.scope/cgroup.procs")
	if err != nil {
		return 0, err
	}
	for pid := range strings.FieldsSeq(string(pids)) {
		// Services pass through this group as they start, so look for the one that is PID 1 to the host.
		if status, _ := os.ReadFile("/proc/" + pid + "/status"); strings.Contains(string(status), "\t1\nNSpgid:") {
			return strconv.Atoi(pid)
		}
	}
	return 0, fs.ErrNotExist
}

// Open makes the group if need be, and returns it for a process to be started in.
func (c Cgroup) Open() (*os.File, error) {
	if err := os.MkdirAll(string(c), 0o755); err != nil {
		return nil, err
	}
	return os.Open(string(c))
}

// Join moves this process into the group.
func (c Cgroup) Join() error {
	return errors.Join(os.MkdirAll(string(c), 0o755), c.set("cgroup.procs", "0"))
}

// CPU returns the processor time that all in the group have used, ended processes included.
func (c Cgroup) CPU() (time.Duration, error) {
	stat, readErr := os.ReadFile(string(c) + "/cpu.stat")
	var used time.Duration
	_, err := fmt.Sscanf(string(stat), "usage_usec %d", &used)
	return used * time.Microsecond, errors.Join(readErr, err)
}

func (c Cgroup) set(file, value string) error {
	return os.WriteFile(filepath.Join(string(c), file), []byte(value), 0o644)
}

// Remove ends every process in c and deletes it.
func (c Cgroup) Remove() error {
	_ = c.set("cgroup.kill", "1") // the group may be gone already
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		err := c.removeTree()
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("removing %s: %w", c, err)
		}
	}
}

func (c Cgroup) removeTree() error {
	entries, _ := os.ReadDir(string(c))
	for _, entry := range entries {
		if entry.IsDir() {
			_ = c.Child(entry.Name()).removeTree() // a child that stays fails the parent's removal
		}
	}
	return unix.Rmdir(string(c))
}
