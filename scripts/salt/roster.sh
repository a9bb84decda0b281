# shellcheck shell=bash disable=SC2154 # wanted and owned are host/roster.sh's
# Salt's side of the roster. It runs on a master, which may be the user's and
# so may run any Linux. A minion's identity is its public key.

salt_roster() {
  local silent
  export WHY_SILENT="systemctl status salt-minion there tells whether it reaches and trusts the master, and salt-key -L here whether it is accepted"
  if [[ -n $STANDBY ]]; then
    # A minion talks to one master at a time. A standby looks after those that it
    # has now, and tells the next master not to wait for them.
    silent=$(silent_members "${MEMBERS[@]%% *}")
    result served "$(except "${MEMBERS[*]%% *}" "${silent//$'\n'/ }" | xargs echo "${EXCUSED[@]}")"
    mapfile -t EXCUSED <<<"$silent"
  fi
  reconcile_roster
}

read_roster() {
  if [[ -e /etc/salt/muster/$FLEET.roster ]]; then cat "/etc/salt/muster/$FLEET.roster"; fi
}

write_roster() {
  put_file "/etc/salt/muster/$FLEET.roster" 644 "$1"
}

# A ping that goes out before a newly accepted minion has connected costs a whole round.
admit_members() {
  local id due
  due=$(count_subscribers)
  for id; do
    [[ -e $PKI/minions/$id || " ${EXCUSED[*]} " == *" $id "* ]] || due=$((due + 1))
    accept_key "$id" "${wanted[$id]}"
  done
  await 15 has_subscribers "$due" || true
}

has_subscribers() {
  (($(count_subscribers) >= $1))
}

# count_subscribers counts the established (01) connections to port 4505 (1199).
count_subscribers() {
  cat /proc/net/tcp* | grep -c '^ *[0-9]*: [0-9A-F]*:1199 [0-9A-F:]* 01 ' || true
}

# A running minion whose key is deleted offers it again, so it is stopped first.
remove_members() {
  local id ours=()
  for id; do
    if [[ -e $PKI/minions/$id && $(key_in "$PKI/minions/$id") == "${owned[$id]}" ]]; then ours+=("$id"); fi
  done
  if ((${#ours[@]})); then
    timeout 30 salt --async -L "$(commas "${ours[@]}")" service.stop salt-minion no_block=True || true
  fi
  delete_keys "$@"
}

# A minion that connects late never sees the ping, and salt would wait 15 s for
# it. So a round is cut short, by less as the step goes on. Only the replies
# count: salt exits with 0 even when the master is down.
silent_members() {
  local replies id patience=$((3 + $# / 25 + SECONDS / 10))
  (($#)) || return 0
  replies=$(PYTHONUNBUFFERED=1 timeout "$patience" salt --out=txt -L "$(commas "$@")" test.ping) || true
  for id; do
    [[ $'\n'$replies$'\n' == *$'\n'"$id: True"$'\n'* ]] || echo "$id"
  done
}

# Minions in service take the highstate a batch at a time. New ones have nothing to lose.
settle_members() {
  local id new=() serving=()
  [[ -n $HIGHSTATE ]] || return 0
  for id; do
    if [[ ${achieved[$id]} == - ]]; then new+=("$id"); else serving+=("$id"); fi
  done
  if ((${#new[@]})); then apply_highstate "${new[@]}"; fi
  while ((${#serving[@]})); do
    apply_highstate "${serving[@]:0:BATCH}"
    serving=("${serving[@]:BATCH}")
  done
}

# A state's name, comment and changes may quote pillar, so the report stays on
# the master and the error gives only the ids of the states that failed.
apply_highstate() {
  local report=/var/log/muster/$STEP-highstate.log failures
  progress "applying the highstate to ${*:1:5}${6:+ and others}"
  PYTHONUNBUFFERED=1 timeout "$HIGHSTATE_WITHIN" \
    salt --no-color --out=highstate --state-output=terse_id -L "$(commas "$@")" state.apply queue=True &>"$report" || true
  failures=$(failed_states "$@" <"$report")
  [[ -n $failures ]] || return 0
  awk 'NR <= 20; END { if (NR > 20) print "and " NR - 20 " more" }' <<<"$failures"
  fail "the highstate failed; to see why, run salt ID state.apply on the master"
}

# failed_states ID... reads a report, and prints each failure once with the
# minions that had it. A minion passes only with a summary of no failures.
failed_states() {
  awk -v ids="$*" '
    function note(failure) {
      if (!(failure in minions)) order[++count] = failure
      minions[failure] = minions[failure] " " minion
      explained[minion] = 1
    }
    /^[^ ]+:$/ { minion = substr($0, 1, length($0) - 1) }
    /^Failed: +0$/ { explained[minion] = 1 }
    /Function: no.None - Result: Failed/ { note("nothing in top.sls matches"); next }
    / - Result: Failed/ { sub(/^ *Name: /, ""); sub(/ - Result: Failed.*/, ""); sub(/ - Function: /, " ("); note("state " $0 ")") }
    /Pillar failed to render/ { note("pillar does not render"); compiling = 0 }
    compiling && !/^-+$/ { sub(/^ +/, ""); note($0); compiling = 0 }
    /Data failed to compile/ { compiling = 1 }
    END {
      total = split(ids, all)
      for (i = 1; i <= total; i++) if (!((minion = all[i]) in explained)) note("no result")
      for (i = 1; i <= count; i++) print "failed on" minions[order[i]] ": " order[i]
    }
  '
}
