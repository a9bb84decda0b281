package spec

import "github.com/muster/muster/internal/check"

// EtcdRestore names a snapshot, and the one machine that may restore it. So a setting
// that is left in place cannot take the cluster back in time at a later loss.
type EtcdRestore struct {
	// Machine is the ID of the one server's machine that may restore, if it has no data and
	// finds no other server. The error that asks for it gives the ID. Required with
	// `snapshot`. A change never touches a server that has data.
	Machine string `config:"machine"`
	// Snapshot is the name of a file in the snapshots' folder. Required with `machine`. A
	// change does nothing once a restore has succeeded.
	Snapshot string `config:"snapshot"`
}

var snapshotName = check.Match(`(\w[\w.-]{0,254})?`, "the snapshot's file name, without its bucket or folder")

func (a *RancherClusterArgs) resolveRestore(at check.Field) {
	given := a.Servers.Restore
	if given == (EtcdRestore{}) {
		return
	}
	restore := EtcdRestore{
		Machine:  at.At("machine").Text(given.Machine, machineID),
		Snapshot: at.At("snapshot").Text(given.Snapshot, snapshotName),
	}
	at.Require(given.Machine != "" && given.Snapshot != "", "needs both machine and snapshot")
	at.Require(a.Snapshots != nil, "needs snapshots.bucket, to fetch the snapshot from")
	at.Require(restore.Machine == "" || restore.Machine != a.Servers.StartEmptyOn, "cannot go with startEmptyOn for the same machine")
	a.Servers.Restore = restore
}
