# shellcheck shell=bash
# What every node gets, boot included.

prepare_node() {
  local packages
  name_self
  authorize_keys
  prepare_egress
  read -ra packages <<<"$(node_packages)"
  ensure_packages "${packages[@]}"
  trust_registry
  mount_storage
  install_docker
  # ICP's Elasticsearch does not start with less.
  put_file /etc/sysctl.d/60-muster-icp.conf 644 'vm.max_map_count = 262144'
  systemctl restart systemd-sysctl
  await "$READY_WITHIN" registry_answers || fail "the registry $REGISTRY does not answer at $REGISTRY_IP"
  if [[ -n $MASTER_SIZE ]]; then await_master; fi
}

# await_master holds up the next master until this one is back from a restart of Docker,
# or from a change of MASTER_SIZE. The API listens only once it has reached etcd. A lost
# master's successor has Muster's mark, but not the installer's folder.
await_master() {
  [[ -e /var/lib/muster/icp-installed && -d /etc/cfc ]] || return 0
  progress "waiting for the Kubernetes API"
  await "$READY_WITHIN" is_open "${OWN_NAME% *}" 8001 || fail "the Kubernetes API is not back on port 8001 after ${READY_WITHIN}s"
}

# ICP refuses a node whose name resolves to loopback. OWN_NAME is "ADDRESS HOST_NAME".
name_self() {
  sed -i '/^127\.0\.1\.1[[:space:]]/d' /etc/hosts
  put_block /etc/hosts self "$OWN_NAME"
}
