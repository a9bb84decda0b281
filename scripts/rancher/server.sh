# shellcheck shell=bash
# shellcheck disable=SC2153 # names in capitals are the step's values
# Makes the host a server. MACHINES holds the ID of every server's machine, and
# PEERS the other servers' addresses.

# found_cluster is the only step that may start a cluster unasked. It succeeds
# once in a component's life.
found_cluster() {
  START_EMPTY_ON=$MACHINE
  install_server
  if [[ -n $MANIFESTS ]]; then order_charts_early; fi
}

install_server() {
  local peer=''
  prepare_node
  put_file /etc/muster/rke2-admin.pem 600 "$ADMIN_CERTIFICATE$ADMIN_KEY"
  put_file /etc/rancher/rke2/agent-token 600 "$AGENT_PASSWORD"
  # A server that finds no cluster stops below, with all in place for a restore by hand.
  configure_rke2
  keep_out_once_removed
  light_beacons

  if was_removed; then forget_cluster; fi
  set_aside_failed_restore
  has_etcd_data || choose_cluster
  progress "starting RKE2 $VERSION"
  start_service
  await "$READY_WITHIN" server_is_ready || service_failed
  replace_restored_node
  await_beacon
  result revision "$(service_revision)"
}

# await_restart holds up the next server's machine until this one is back from a
# change of SIZE, which stops it.
await_restart() {
  when_changed machine-size "$SIZE" await_if_member
}

await_if_member() {
  if has_etcd_data; then await "$READY_WITHIN" server_is_ready || service_failed; fi
}

has_etcd_data() {
  [[ -d /var/lib/rancher/rke2/server/db/etcd/member/wal ]]
}

server_is_ready() {
  server_answers 127.0.0.1 && node_is_ready
}

choose_cluster() {
  if [[ $RESTORE_ON == "$MACHINE" ]] && ! find_peer; then
    restore_snapshot
  elif [[ $START_EMPTY_ON == "$MACHINE" ]] && ! find_peer; then
    start_empty
  elif ((${#PEERS[@]} == 0)); then
    refuse_to_start "it is the only server"
  else
    progress "looking for a server to join"
    await "$READY_WITHIN" find_peer || refuse_to_start "none of ${PEERS[*]} answered on port 6443 within ${READY_WITHIN}s"
    API=$peer join_peer
  fi
}

find_peer() {
  for peer in "${PEERS[@]}"; do
    if server_answers "$peer"; then return 0; fi
  done
  return 1
}

refuse_to_start() {
  fail "$NODE has no etcd data and no cluster to join: $1. Bring a server back, or restore a snapshot from S3" \
    "by setting servers.restore to {machine: $MACHINE, snapshot: NAME}." \
    "To give the old cluster up and start an empty one, set servers.startEmptyOn to $MACHINE"
}

# RKE2 keeps the authorities that it finds, and makes the others itself. Servers
# that join get them all from the cluster.
start_empty() {
  local tls=/var/lib/rancher/rke2/server/tls
  progress "starting a new cluster"
  rm -f /etc/rancher/rke2/config.yaml.d/52-muster-join.yaml
  install -d -m 700 "${tls%/*}" "$tls"
  put_file "$tls/server-ca.crt" 644 "$SERVER_CA"
  put_file "$tls/server-ca.key" 600 "$SERVER_CA_KEY"
  put_file "$tls/client-ca.crt" 644 "$CLIENT_CA"
  put_file "$tls/client-ca.key" 600 "$CLIENT_CA_KEY"
}

# etcd takes no new member while one is dead, and RKE2 no node under a name in
# use. So servers that were given up go first, unless they can still leave properly.
join_peer() {
  local nodes name machine server address version
  nodes=$(list_nodes name machine server address version)
  while read -r name machine server address version; do
    if [[ $address == "$peer" ]]; then require_safe_upgrade "$name" "$version"; fi
  done <<<"$nodes"
  while read -r name machine server address version; do
    if [[ $name != "$NODE" ]] && is_lost; then evict "$name"; fi
  done <<<"$nodes"
  evict "$NODE"
  put_file /etc/rancher/rke2/config.yaml.d/52-muster-join.yaml 600 "server: \"https://$peer:9345\""
}

is_lost() {
  [[ $server == true && $machine != - && " ${MACHINES[*]} " != *" $machine "* ]] && ! server_answers "$address"
}

# A member that etcd has removed leaves a tombstone, on which RKE2 would join
# again as a new one: just before its machine is deleted.
keep_out_once_removed() {
  put_file "/etc/systemd/system/$UNIT.service.d/muster-removed.conf" 644 \
    $'[Service]\nExecStartPre=/usr/bin/test ! -e /var/lib/rancher/rke2/server/db/etcd/tombstone'
}

was_removed() {
  [[ -e /var/lib/rancher/rke2/server/db/etcd/tombstone ]]
}

# forget_cluster is for a server that was removed, and is wanted after all.
forget_cluster() {
  stop_service
  mv /var/lib/rancher/rke2/server/db "$(mktemp -d /var/lib/rancher/rke2/server/db-removed-XXXXXX)"
}
