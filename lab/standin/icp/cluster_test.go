package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	goodConfig = "default_admin_password: abcdefghijklmnopqrstuvwxyz012345\n"
	goodHosts  = "[master]\n10.176.0.2\n[proxy]\n10.176.0.2\n[worker]\n10.176.0.3\n"
)

func load(t *testing.T, config, hosts string) (cluster, error) {
	dir := t.TempDir()
	require.NoError(t, copyTemplate(dir))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(template["config.yaml"]+config), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "hosts"), []byte(hosts), 0o644))
	return loadCluster(dir)
}

func TestBadClusterFoldersAreRefused(t *testing.T) {
	for want, folder := range map[string]struct{ config, hosts string }{
		"default_admin_password": {"default_admin_password: admin\n", goodHosts},
		"ansible_become":         {goodConfig + "ansible_user: icpdeploy\n", goodHosts},
		"needs credentials":      {goodConfig + "private_registry_enabled: true\n", goodHosts},
		"1, 3 or 5":              {goodConfig, goodHosts + "[master]\n10.176.0.4\n"},
		"nor an address":         {goodConfig, goodHosts + "worker02\n"},
		"own ranges":             {goodConfig, goodHosts + "10.1.0.9\n"},
	} {
		_, err := load(t, folder.config, folder.hosts)
		assert.ErrorContains(t, err, want)
	}
}

func TestWorkersNeedAnInstallAndLoginsAPrivateKey(t *testing.T) {
	c, err := load(t, goodConfig, goodHosts)
	require.NoError(t, err)
	assert.ErrorContains(t, c.change("join", "10.176.0.3", "worker"), "no cluster was installed")
	_, err = c.login()
	assert.ErrorContains(t, err, "too open")
}
