package internet

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyOneFileOfAnInstallIsSlow(t *testing.T) {
	for file, slow := range map[string]bool{
		"rke2.linux-amd64.tar.gz": true, "sha256sum-amd64.txt": false, "iptables_1.8.11-2_amd64.deb": false,
		"salt-common_3008.7_amd64.deb": true, "salt-minion_3008.7_amd64.deb": false, "InRelease": false,
		"docker.io_26.1.5_amd64.deb": true, "docker-cli_26.1.5_amd64.deb": false,
	} {
		assert.Equal(t, slow, mainFile.MatchString(file), file)
	}
}
