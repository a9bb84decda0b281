# shellcheck shell=bash
# shellcheck disable=SC2154 # host/roster.sh sets wanted, owned and silent
# RKE2's side of the roster. It runs on a server. A node's identity is the ID of
# its machine, with which it labels itself when it registers.

rke2_roster() {
  trap explain_silence EXIT
  take_back
  reconcile_roster
  trap - EXIT
}

# take_back uncordons the nodes that an unfinished run began to remove, and that are wanted after all.
take_back() {
  local nodes name
  nodes=$(LABELS=muster/leaving list_nodes name)
  for name in $nodes; do
    [[ " ${MEMBERS[*]}" == *" $name "* ]] || continue
    kube uncordon "$name"
    kube label node "$name" muster/leaving-
  done
}

# vacate_names runs before agents start: RKE2 refuses a rebuilt one for as long
# as its predecessor has a Node. AGENTS holds rows of "NAME MACHINE".
vacate_names() {
  local -A successor=()
  local row nodes name machine
  for row in "${AGENTS[@]}"; do successor[${row% *}]=${row#* }; done
  nodes=$(list_nodes name machine)
  while read -r name machine; do
    if [[ ${successor[$name]:-$machine} != "$machine" ]]; then
      [[ $machine != - ]] || fail "the cluster has a Node $name that Muster did not make"
      drain "$name"
      evict "$name"
    fi
  done <<<"$nodes"
}

# A Node that the record does not have joined in a run that failed before the
# roster. It is listed last, so that it counts over an earlier machine of its name.
read_roster() {
  local record nodes name machine
  record=$(kube -n kube-system get configmap muster-roster --ignore-not-found --output 'jsonpath={.data.members}')
  nodes=$(LABELS=muster/machine list_nodes name machine)
  echo "$record"
  while read -r name machine; do
    [[ $'\n'$record == *$'\n'"$name $machine "* ]] || echo "$name $machine -"
  done <<<"$nodes"
}

write_roster() {
  printf '%s' "$1" | put_config_map muster-roster members
}

# put_config_map NAME KEY takes the text from standard input.
put_config_map() {
  kube -n kube-system create configmap "$1" --from-file "$2=/dev/stdin" --dry-run=client --output json | kube_apply
}

# Applying on the server keeps no second copy of a Secret in an annotation.
kube_apply() {
  kube apply --server-side --field-manager muster --force-conflicts --filename -
}

# The token has let them in already.
admit_members() {
  :
}

# Dead servers go first: removing a live one could leave the dead a majority.
remove_members() {
  local name facts machine server address present=()
  for name; do
    facts=$(node_fact "$name" machine server address)
    read -r machine server address <<<"$facts"
    if [[ $machine != "${owned[$name]}" ]]; then continue; fi
    if [[ $server == true ]] && ! server_answers "$address"; then evict "$name"; else present+=("$name"); fi
  done
  # None goes until all are drained: a Node that is deleted does not come back if the user thinks again.
  for name in "${present[@]}"; do drain "$name" "${present[@]}"; done
  for name in "${present[@]}"; do
    step_aside "$name"
    evict "$name"
  done
}

# drain NAME [LEAVING...] keeps its pods off the others that are leaving, too.
drain() {
  local report
  progress "draining $1"
  kube label node --overwrite "$@" muster/leaving=yes
  kube cordon "$@"
  if ! await "$READY_WITHIN" is_drained "$1"; then
    kube uncordon "$@"
    awk '/^error/ && !seen[$0]++ && ++shown <= 8' <<<"${report:-}"
    fail "$1 is not drained after ${READY_WITHIN}s, so it stays in the cluster and keeps its machine"
  fi
}

# A dead node's pods never end, and it takes Kubernetes a while to see that it is
# dead. So the drain goes in rounds, with a look at the node before each.
is_drained() {
  local ready
  ready=$(node_fact "$1" ready) || return
  [[ $ready != True ]] ||
    report=$(kube drain "$1" --ignore-daemonsets --delete-emptydir-data --force --timeout 15s --request-timeout 15s 2>&1)
}

silent_members() {
  local nodes name
  nodes=$(list_nodes name machine ready version) || return
  for name; do
    [[ $'\n'$nodes == *$'\n'"$name ${wanted[$name]} True ${VERSION%+*}+"* ]] || echo "$name"
  done
}

explain_silence() {
  local name state
  for name in $(silent_members "${!wanted[@]}" | head -n 10); do
    state=$(node_fact "$name" ready version why)
    echo "$name: ${state:+Ready is }${state:-has not registered}; 'journalctl -u rke2-*' on it says more"
  done
}

# POOLS holds rows of "NAMES LABELS TAINTS", each a list with commas, or "-".
settle_members() {
  local row names labels taints name
  for row in "${POOLS[@]}"; do
    read -r names labels taints <<<"$row"
    for name; do
      if [[ ,$names, == *",$name,"* ]]; then mark_node "$name" "$labels" "$taints"; fi
    done
  done
}
