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
}

# ICP refuses a node whose name resolves to loopback. OWN_NAME is "ADDRESS HOST_NAME".
name_self() {
  sed -i '/^127\.0\.1\.1[[:space:]]/d' /etc/hosts
  put_block /etc/hosts self "$OWN_NAME"
}
