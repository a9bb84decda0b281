package scripts_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRKE2MovesForwardByOneMinorVersionAtMost(t *testing.T) {
	for version, refusal := range map[string]string{
		"v1.35.9+rke2r2": "", "v1.35.10+rke2r1": "", "v1.36.0+rke2r1": "",
		"v1.35.9+rke2r1": "would be a downgrade", "v1.34.12+rke2r1": "would be a downgrade",
		"v1.37.0+rke2r1": "would skip a minor version; upgrade to v1.36 first",
	} {
		output, err := shell(t, "rancher", "require_safe_upgrade", "VERSION="+version+"; require_safe_upgrade k-server-1 v1.35.9+rke2r2")
		assert.Equal(t, refusal == "", err == nil, version)
		assert.Contains(t, output, refusal)
	}
}

func TestATarballThatIsNotPinnedIsNotDownloaded(t *testing.T) {
	const program = `VERSION=v1.35.7+rke2r1 MIRROR=mirror
		dpkg() { echo arm64; }
		ensure_packages() { :; }
		download() { :; }
		awk() { echo listed; }
		download_verified() { echo "fetched $1 as $2"; }
		download_rke2`
	assert.Contains(t, mustShell(t, "rancher", "download_rke2", "PINNED_DIGESTS=(other listed); "+program),
		"fetched mirror/v1.35.7%2Brke2r1/rke2.linux-arm64.tar.gz as listed")
	output, _ := shell(t, "rancher", "download_rke2", "PINNED_DIGESTS=(other); "+program)
	assert.Contains(t, output, "which is not in rke2Sha256")
	assert.NotContains(t, output, "fetched")
}

func TestDeadServersLeaveFirstAndARebuiltNodeIsLeftAlone(t *testing.T) {
	assert.Equal(t, "evict dead\ndrain live live last\ndrain last live last\naside live\nevict live\naside last\nevict last\n", mustShell(t, "rancher", "remove_members", `
		declare -A owned=([live]=i-live [last]=i-last [dead]=i-dead [rebuilt]=i-old [gone]=i-gone)
		node_fact() { [[ $1 == gone ]] || echo "i-$1 true $1"; }
		server_answers() { [[ $1 != dead ]]; }
		drain() { echo "drain $*"; }
		step_aside() { echo "aside $1"; }
		evict() { echo "evict $1"; }
		remove_members live dead rebuilt gone last`))
}

func TestOnlyMustersOwnMarksAreTakenAway(t *testing.T) {
	assert.Equal(t, `label node n --overwrite tier=api tie-
taint node n --overwrite gpu=b:NoSchedule gpu:NoExecute-
annotate node n --overwrite muster/labels=tier=api muster/taints=gpu=b:NoSchedule
`, mustShell(t, "rancher", "mark_node", `
		node_fact() { echo tie=,tier=web gpu=a:NoSchedule,gpu:NoExecute,gone:NoSchedule gpu:NoSchedule,gpu:NoExecute,theirs:NoSchedule; }
		kube() { echo "$@"; }
		mark_node n tier=api gpu=b:NoSchedule`))
}

func TestAServerWithoutDataStartsAClusterOnlyWithConsentAndNoPeer(t *testing.T) {
	for values, want := range map[string]string{
		"START_EMPTY_ON=i-new PEERS=()":          "empty",
		"START_EMPTY_ON=i-new PEERS=(dead live)": "joins live",
		"START_EMPTY_ON=i-old PEERS=()":          "set servers.startEmptyOn to i-new",
		"START_EMPTY_ON= PEERS=(dead)":           "none of dead answered",
	} {
		output, _ := shell(t, "rancher", "choose_cluster", values+` RESTORE_ON= NODE=k-server-1 MACHINE=i-new READY_WITHIN=0
			server_answers() { [[ $1 == live ]]; }
			start_empty() { echo "is empty"; }
			join_peer() { echo "joins $API"; }
			choose_cluster`)
		assert.Contains(t, output, want, values)
		assert.Equal(t, want == "empty", output == "is empty\n", values)
	}
}

func TestASnapshotIsRestoredOnlyOnTheNamedMachineAndWithNoOtherServerRunning(t *testing.T) {
	for values, want := range map[string]string{
		"RESTORE_ON=i-new PEERS=()":              "--cluster-reset-restore-path=monday with secret",
		"RESTORE_ON=i-new PEERS=(dead)":          "--cluster-reset-restore-path=monday with secret",
		"RESTORE_ON=i-new PEERS=(dead live)":     "joins live",
		"RESTORE_ON=i-new PEERS=(dead outvoted)": "the server at outvoted still runs",
		"RESTORE_ON=i-old PEERS=()":              "servers.restore to {machine: i-new, snapshot: NAME}",
	} {
		output, _ := shell(t, "rancher", "choose_cluster", values+` RESTORE_SNAPSHOT=monday TOKEN=secret START_EMPTY_ON=
			NODE=k-server-1 MACHINE=i-new READY_WITHIN=0
			server_answers() { [[ $1 == live ]]; }
			curl() { [[ $* != *//dead:* ]]; }
			rm() { :; }; touch() { :; }; mv() { :; }
			rke2() { echo "$* with $RKE2_TOKEN"; }
			join_peer() { echo "joins $API"; }
			choose_cluster`)
		assert.Contains(t, output, want, values)
		assert.Equal(t, strings.Contains(want, "--cluster-reset"), strings.Contains(output, "--cluster-reset"), values)
	}
}

func TestANodeAnswersOnlyWhenReadyOnTheRightMachineAndVersion(t *testing.T) {
	assert.Equal(t, "sick\nold\nstale\nabsent\n", mustShell(t, "rancher", "silent_members", `
		VERSION=v1.36.3+rke2r1
		declare -A wanted=([well]=i-1 [sick]=i-2 [old]=i-3 [stale]=i-4 [absent]=i-5)
		list_nodes() {
			printf '%s\n' "well i-1 True $VERSION" "sick i-2 False $VERSION" "old i-3 True v1.35.7+rke2r1" "stale i-0 True $VERSION"
		}
		silent_members well sick old stale absent`))
}

func TestAFailedRosterSaysWhatAilsEachSilentNode(t *testing.T) {
	output, err := shell(t, "rancher", "rke2_roster", `
		take_back() { :; }
		reconcile_roster() { declare -gA wanted=([sick]=i-1 [absent]=i-2); fail "no answer"; }
		silent_members() { printf '%s\n' "$@"; }
		node_fact() { [[ $1 == absent ]] || echo "False v1.35.7+rke2r1 network plugin not ready"; }
		rke2_roster`)
	assert.Error(t, err)
	assert.Contains(t, output, "sick: Ready is False v1.35.7+rke2r1 network plugin not ready")
	assert.Contains(t, output, "absent: has not registered")
}

func TestANodeThatIsWantedAfterAllIsUncordoned(t *testing.T) {
	assert.Equal(t, "uncordon k-1\nlabel node k-1 muster/leaving-\n", mustShell(t, "rancher", "take_back", `
		MEMBERS=("k-1 i-1 r" "k-22 i-22 r")
		list_nodes() { printf '%s\n' k-1 k-2; }
		kube() { echo "$@"; }
		take_back`))
}
