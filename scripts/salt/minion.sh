# shellcheck shell=bash
# Makes the host a minion named NODE.

install_minion() {
  local pki=/etc/salt/pki/minion first revision accepted='' options=()
  first=$(is_first_install)
  authorize_keys
  prepare_egress
  fetch_salt
  reach_masters

  # Id, key and config come first, because a package installed here starts the minion.
  # An image may bring a key and an id of its own, which every copy would share.
  when_changed minion-key "$(</var/lib/cloud/data/instance-id)" make_minion_key
  put_file /etc/salt/minion_id 644 "$NODE"
  put_file /etc/salt/minion.d/muster.conf 600 "${CONFIG}id: \"$NODE\""
  # A minion prefers the master key it saw first to master_finger.
  when_changed masters "$MASTERS" rm -f "$pki/minion_master.pub"
  # It saves that key only once the master has accepted it.
  if [[ -z $first && -e $pki/minion_master.pub ]]; then accepted=yes; fi
  share_environment salt-minion
  install_salt

  revision=$(digest "$VERSION" "$CONFIG" "$ENVIRONMENT" "$TRUSTED_CAS" "$(<"$pki/minion.pem")")
  if [[ -n $ROSTER_WAITS ]] && ! has_run; then options=(--no-block); fi
  run_service "$revision" "$first" "${options[@]}"
  # The next minion's update waits for this one's. New minions are the roster's to wait for.
  if [[ -n $accepted ]]; then await "$READY_WITHIN" is_subscribed || service_failed "is not back with its master"; fi
  result key "$(key_in "$pki/minion.pub")"
  result revision "$revision"
}

# Only an accepted minion has an established (01) connection to port 4505 (1199).
is_subscribed() {
  grep -qs '^ *[0-9]*: [0-9A-F:]* [0-9A-F]*:1199 01 ' /proc/net/tcp /proc/net/tcp6
}

reach_masters() {
  local master
  for master in "${REACH[@]}"; do
    progress "connecting to $master"
    await "$READY_WITHIN" listens "$master" ||
      fail "the Salt master $master is unreachable on ports 4505 and 4506 after ${READY_WITHIN}s;" \
        "check its address, and that its firewall admits the minions"
  done
}

# Made here rather than by the minion, so that the step need not wait for it to start.
make_minion_key() {
  local key
  install -d -m 700 "$pki"
  key=$(openssl genpkey -quiet -algorithm RSA -pkeyopt rsa_keygen_bits:2048)
  put_file "$pki/minion.pem" 400 "$key"
  key=$(openssl pkey -in "$pki/minion.pem" -pubout)
  put_file "$pki/minion.pub" 644 "$key"
}
