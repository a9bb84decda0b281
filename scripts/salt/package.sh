# shellcheck shell=bash
# Gets PACKAGE (salt-minion or salt-master) at exactly VERSION onto the host.

# salt-bootstrap waits for the install step, since it fails unless the service starts.
prefetch_salt() {
  begin_prefetch
  fetch_salt
  [[ -z $BOOTSTRAP_URL ]] || return 0
  start_only_with "$PACKAGE" "/etc/salt/${PACKAGE#salt-}.d/muster.conf"
  install_salt
}

# A head start only fills apt's cache, from the repository that the host has: its turn may never come.
prefetch_next_salt() {
  RETRY_FOR=0 apt_get update
  RETRY_FOR=0 apt_get_salt --download-only
}

fetch_salt() {
  when_changed "$PACKAGE-download" \
    "$(digest "$VERSION" "$REPOSITORY_URL" "$KEY_URL" "$KEY_FINGERPRINT" "$BOOTSTRAP_URL" "$BOOTSTRAP_SHA256")" \
    download_salt
}

download_salt() {
  progress "downloading $PACKAGE $VERSION"
  if [[ -n $BOOTSTRAP_URL ]]; then
    forget_repository salt
    ensure_packages curl
    download_verified "$BOOTSTRAP_URL" "$BOOTSTRAP_SHA256" /var/lib/muster/bootstrap-salt.sh
  else
    add_repository salt "$REPOSITORY_URL" stable "$KEY_URL" "$KEY_FINGERPRINT"
    apt_get_salt --download-only
  fi
}

apt_get_salt() {
  apt_get install --allow-change-held-packages --allow-downgrades "$@" "salt-common=$VERSION" "$PACKAGE=$VERSION"
}

install_salt() {
  local found
  if [[ $(installed_version "$PACKAGE") != "$VERSION" ]]; then
    progress "installing $PACKAGE $VERSION"
    if [[ -n $BOOTSTRAP_URL ]]; then run_bootstrap; else apt_get_salt; fi
  fi
  found=$(installed_version "$PACKAGE")
  [[ $found == "$VERSION" ]] || fail "$PACKAGE is at version ${found:-none} after the install, not $VERSION"
  await "$DEADLINE" apt-mark hold salt-common "$PACKAGE"
}

run_bootstrap() {
  local role=()
  if [[ $PACKAGE == salt-master ]]; then role=(-M -N); fi
  if [[ -n $(installed_version "$PACKAGE") ]]; then await "$DEADLINE" apt-mark unhold salt-common "$PACKAGE"; fi
  sh /var/lib/muster/bootstrap-salt.sh "${role[@]}" "${BOOTSTRAP_ARGS[@]}" stable "$VERSION" 8>&- ||
    fail "salt-bootstrap failed"
}

# run_service REVISION FIRST_INSTALL [OPTION]. A package that this step has installed
# has started its service, with the config that was already there.
run_service() {
  local action=restart
  if [[ -n $2 ]]; then action=start; fi
  when_changed "$PACKAGE" "$1" enable_and "$action" "${@:3}"
  systemctl is-active --quiet "$PACKAGE" || enable_and start "${@:3}"
}

enable_and() {
  progress "starting $PACKAGE $VERSION"
  systemctl enable "$PACKAGE"
  systemctl "$@" "$PACKAGE" || service_failed "does not start"
}

has_run() {
  [[ -e /var/lib/muster/$PACKAGE.applied ]]
}

service_failed() {
  journalctl --unit "$PACKAGE" --lines 15 --no-pager --output cat || true
  fail "$PACKAGE $1"
}

is_first_install() {
  [[ -e /usr/bin/$PACKAGE ]] || echo yes
}

# listens HOST tells whether a master's two ports both take a connection.
listens() {
  is_open "$1" 4505 && is_open "$1" 4506
}
