package scripts_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// icpRemove takes members out of a cluster in which only the nodes at 10.0.0.x answer.
func icpRemove(t *testing.T, names string) (string, error) {
	t.Helper()
	return shell(t, "icp", "remove_members", `
		declare -A owned=([worker01]=10.0.0.1,a [worker02]=10.9.9.2,b [worker03]=10.9.9.3,c [worker04]=10.0.0.4,d
			[proxy01]=10.0.0.5,e [proxy02]=10.0.0.6,f [va01]=10.9.9.7,g [master01]=10.9.9.8,h [master02]=10.9.9.9,i)
		declare -A achieved=() wanted=([va01]=10.9.9.7,new)
		for name in "${!owned[@]}"; do achieved[$name]=installed; done
		achieved[worker04]=- achieved[proxy02]=prepared
		LOST=(master02) MEMBERS=("worker05 10.9.9.3,new r" "va01 10.9.9.7,new r") API=api
		is_healthy() { [[ $1 == 10.0.0.* ]]; }
		progress() { :; }
		warn() { echo "${*%%;*}"; }
		curl() { echo "${*: -2}" >&2 && echo 200; }
		write_inventory() { :; }
		run_installer() { echo "$*"; }
		remove_members `+names)
}

func TestNodesThatJoinedAreUninstalledOrIfDeadDeleted(t *testing.T) {
	output, err := icpRemove(t, "proxy01 proxy02 va01 worker01 worker02 worker04")
	require.NoError(t, err, output)
	assert.Equal(t, "DELETE api/api/v1/nodes/10.9.9.7\nDELETE api/api/v1/nodes/10.9.9.2\nuninstall -l 10.0.0.5,10.0.0.1\n", output)
}

func TestANodeWhoseAddressANewcomerHasTakenIsNotDeleted(t *testing.T) {
	output, err := icpRemove(t, "worker03")
	require.NoError(t, err, output)
	assert.Empty(t, output)
}

func TestARebuiltMasterIsNotPassedOffAsAMember(t *testing.T) {
	output, err := icpRemove(t, "master01")
	require.Error(t, err)
	assert.Contains(t, output, "master01 is a new machine, and ICP's installer cannot add a master")
}

func TestALostMasterIsRebuiltWithAWarning(t *testing.T) {
	output, err := icpRemove(t, "master02")
	require.NoError(t, err, output)
	assert.Equal(t, "master02 is a new machine, and is not part of ICP\n", output)
}

func TestEachKindOfNodeJoinsUnderTheInstallersNameForIt(t *testing.T) {
	assert.Equal(t, "management -l 1\nva -l 2\nproxy -l 3\nworker -l 4,5\n", mustShell(t, "icp", "settle_members", `
		declare -A wanted=([master01]=0,a [mgmt01]=1,a [va01]=2,a [proxy01]=3,a [worker01]=4,a [worker02]=5,a)
		INSTALLER=image
		introduce_nodes() { :; }
		is_installed() { :; }
		run_installer() { echo "$*"; }
		settle_members master01 mgmt01 proxy01 va01 worker01 worker02`))
}

func TestARestartedNodeHasToAnswerAndASteadyOneNeedNot(t *testing.T) {
	output, err := shell(t, "icp", "await_restarted", `
		RESTARTS=("boot new" "worker01 old" "worker02 new") READY_WITHIN=0
		grep() { [[ $2 == *old ]]; }
		put_file() { :; }
		silent_members() { printf '%s\n' "$@"; }
		await_restarted`)
	require.Error(t, err)
	assert.Equal(t, "error: no answer within 0s from worker02, which this run changed\n", output)
}

func TestNamesAreSpreadAgainAfterANodeHasMissedThem(t *testing.T) {
	output := mustShell(t, "icp", "introduce_nodes", `
		MEMBERS=("worker01 10.0.0.4,w,type,key r")
		put_file() { :; }
		put_block() { :; }
		on_node() { echo "$1" && false; }
		introduce_nodes && introduce_nodes`)
	assert.Equal(t, "10.0.0.4,w,type,key\n10.0.0.4,w,type,key\n", output)
}

func TestAQueryIsOnNoCommandLineAndInNoMessage(t *testing.T) {
	output, err := shell(t, "icp", "download", `
		DIRECT_HOSTS=() RETRY_FOR=0
		curl() { echo "$*" >&2 && grep -q hunter2 && echo 403 && false; }
		download 'https://example.com/file?signature=hunter2' file`)
	require.Error(t, err)
	assert.Contains(t, output, "cannot download https://example.com/file: HTTP status 403")
	assert.NotContains(t, output, "hunter2")
}

func TestTheInventoryHasASectionForEachRoleThatHasNodes(t *testing.T) {
	output := mustShell(t, "icp", "write_inventory", `
		MEMBERS=("master01 10.0.0.1,m,type,key1 r" "mgmt01 10.0.0.2,g,type,key2 r" "proxy01 10.0.0.3,p,type,key3 r" "worker01 10.0.0.4,w,type,key4 r")
		put_file() { echo "$3"; }
		declare -A owned=([worker02]=10.0.0.5,leaver,type,key5)
		write_inventory worker02`)
	assert.Equal(t, `[master]
10.0.0.1

[worker]
10.0.0.4
10.0.0.5

[proxy]
10.0.0.3

[management]
10.0.0.2


10.0.0.1 type key1
10.0.0.2 type key2
10.0.0.3 type key3
10.0.0.4 type key4
10.0.0.5 type key5
`, output)
}

func TestABlockIsKeptOnceAmongOthersLines(t *testing.T) {
	output := mustShell(t, "icp", "put_block", `
		put_file() { echo "$3" >"$1"; }
		echo first >file
		put_block file a old && put_block file b other && echo last >>file && put_block file a 'new & \1'
		cat file`)
	assert.Equal(t, "first\n# begin muster b\nother\n# end muster b\nlast\n# begin muster a\nnew & \\1\n# end muster a\n", output)
}
