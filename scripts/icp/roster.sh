# shellcheck shell=bash disable=SC2154 # wanted, owned and achieved are host/roster.sh's
# ICP's side of the roster, which runs on boot. Without an INSTALLER it only checks
# that boot can log in to every node.

icp_roster() {
  install -d -m 700 /opt/ibm/cluster
  put_file /opt/ibm/cluster/ssh_key 600 "$DEPLOY_KEY"
  [[ -e /opt/ibm/cluster/muster/roster ]] || restore_record
  check_layout
  if [[ -n $INSTALLER ]]; then write_config; fi
  reconcile_roster
  await_restarted
  [[ -n $INSTALLER ]] || return 0
  introduce_nodes
  back_up_record
  progress "waiting for the console"
  await "$READY_WITHIN" console_answers || fail "the console does not answer at $CONSOLE"
  result installed yes
}

# Each of RESTARTS is "NAME DIGEST". A member with a new digest has been restarted, or
# its Docker has, and so has to answer again.
await_restarted() {
  local row silent=() record=/opt/ibm/cluster/muster/restarts
  for row in "${RESTARTS[@]}"; do
    [[ $row == 'boot '* ]] || grep -qsxF "$row" "$record" || silent+=("${row% *}")
  done
  await "$READY_WITHIN" all_answer || fail "no answer within ${READY_WITHIN}s from ${silent[*]}, which this run changed"
  put_file "$record" 644 "$(printf '%s\n' "${RESTARTS[@]}")"
}

read_roster() {
  if [[ -e /opt/ibm/cluster/muster/roster ]]; then cat /opt/ibm/cluster/muster/roster; fi
}

write_roster() {
  put_file /opt/ibm/cluster/muster/roster 644 "$1"
}

# Nodes never ask to join: the installer goes to them.
admit_members() {
  :
}

silent_members() {
  local name
  for name; do
    { is_healthy "${wanted[$name]}" || echo "$name"; } &
  done
  wait
}

settle_members() {
  local name role newcomers
  [[ -n $INSTALLER ]] || return 0
  introduce_nodes
  if ! is_installed; then
    run_installer install
    put_file /opt/ibm/cluster/muster/layout 644 "${LAYOUT[*]}"
    return
  fi
  for role in mgmt va proxy worker; do
    newcomers=()
    for name; do
      if [[ $name == "$role"* ]]; then newcomers+=("${wanted[$name]}"); fi
    done
    if ((${#newcomers[@]})); then run_installer "${role/mgmt/management}" -l "$(addresses "${newcomers[@]}")"; fi
  done
}

# The installer cannot remove a node that it cannot log in to, and a dead one must
# not hold up its own removal.
remove_members() {
  local name leavers=() identities=()
  for name; do
    [[ ${achieved[$name]} == installed ]] || continue
    if [[ $name == master* ]]; then
      [[ " ${LOST[*]} " == *" $name "* ]] || fail "$name is a new machine, and ICP's installer cannot add a master; list it under lost to go on without it"
      warn "$name is a new machine, and is not part of ICP; its old Node, ${owned[$name]%%,*}, and its etcd member are yours to delete"
    elif is_healthy "${owned[$name]}"; then
      leavers+=("$name") identities+=("${owned[$name]}")
    else
      delete_node "$name"
    fi
  done
  ((${#leavers[@]})) || return 0
  write_inventory "${leavers[@]}"
  run_installer uninstall -l "$(addresses "${identities[@]}")"
}

# delete_node NAME. ICP names a Node after its address. Newcomers have joined by the
# time that a node leaves for good, and one of them may have been given that address.
delete_node() {
  local address=${owned[$1]%%,*}
  if [[ ! -v wanted[$1] && ${MEMBERS[*]} == *" $address,"* ]]; then return; fi
  progress "$1 does not answer; deleting its Node, $address"
  await 60 node_is_deleted "$address" ||
    warn "cannot delete the Node of $1, which does not answer; run kubectl delete node $address unless a new node has that address"
}

node_is_deleted() {
  local certificates=/opt/ibm/cluster/cfc-certs
  [[ $(curl --silent --show-error --noproxy '*' --max-time 10 --output /dev/null --write-out '%{http_code}' \
    --cacert "$certificates/root-ca/ca.crt" --cert "$certificates/kubernetes/kubecfg.crt" --key "$certificates/kubernetes/kubecfg.key" \
    --request DELETE "$API/api/v1/nodes/$1") == @(20?|404) ]]
}

# Nothing is sent, so it does not matter that the installer signed the certificate itself.
console_answers() {
  [[ $(curl --silent --insecure --noproxy '*' --max-time 10 --output /dev/null --write-out '%{http_code}' "$CONSOLE") == [234]* ]]
}
