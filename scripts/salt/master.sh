# shellcheck shell=bash
# Makes the host the fleet's own master.

install_master() {
  local first revision owner=salt serving=''
  if has_run; then serving=yes; fi
  first=$(is_first_install)
  authorize_keys
  prepare_egress
  fetch_salt

  # Keys and config come first, because a package installed here starts the master. It also
  # creates the user, and hands these files over to it.
  getent passwd salt >/dev/null || owner=root
  when_changed master-key "$(digest "$PUBLIC_KEY")" seed_master_key
  put_file /etc/salt/master.d/muster.conf 600 "$CONFIG" "$owner"
  share_environment salt-master
  install_salt

  if ((${#GIT_URLS[@]})); then
    prepare_git
    # The master has started without git.
    first=
  else
    rm -f /etc/salt/git/identity
  fi
  when_changed states "$(digest "$STATES")" unpack_tree /srv/salt "$STATES"
  when_changed pillar "$(digest "$PILLAR")" unpack_tree /srv/pillar "$PILLAR"
  revision=$(digest "$VERSION" "$CONFIG" "$PRIVATE_KEY" "$ENVIRONMENT" "$TRUSTED_CAS")
  run_service "$revision" "$first"
  await "$READY_WITHIN" listens 127.0.0.1 || service_failed "does not start"
  refresh_file_server
  result revision "$revision"
}

# From 3008 on master.pem is a link to a file named after the master's id, and
# that file is the one that counts.
seed_master_key() {
  local pki=/etc/salt/pki/master
  mkdir -p "$pki"
  chmod 700 "$pki"
  put_file "$(realpath "$pki/master.pem")" 400 "$PRIVATE_KEY" "$owner"
  put_file "$(realpath "$pki/master.pub")" 644 "$PUBLIC_KEY" "$owner"
}

# unpack_tree FOLDER ARCHIVE makes the folder hold exactly the archive, for the
# master's eyes only. Without an archive, the folder is emptied only if Muster
# filled it.
unpack_tree() {
  local mark=/var/lib/muster/${1##*/}.filled
  [[ -n $2 || -e $mark ]] || return 0
  rm -rf "$1.muster-new" "$1.muster-old"
  install -d -m 750 -g salt "$1.muster-new"
  if [[ -n $2 ]]; then printf '%s' "$2" | base64 -d | tar -xzm --no-same-owner -C "$1.muster-new"; fi
  touch "$mark"
  if [[ -e $1 ]]; then mv "$1" "$1.muster-old"; fi
  mv "$1.muster-new" "$1"
  rm -rf "$1.muster-old"
  [[ -n $2 ]] || rm "$mark"
}

refresh_file_server() {
  if ((${#GIT_URLS[@]})); then salt-run fileserver.update; fi
  if [[ -n $GIT_PILLAR ]]; then salt-run git_pillar.update; fi
  # The master caches its list of files for some seconds.
  if [[ -n $serving ]]; then salt-run fileserver.clear_file_list_cache; fi
}
