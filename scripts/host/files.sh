# shellcheck shell=bash
# Changes that are safe to repeat and to interrupt.

# put_file PATH MODE TEXT [OWNER] replaces the file in one move.
put_file() {
  local draft
  mkdir -p "${1%/*}"
  draft=$(mktemp "${1%/*}/.muster-XXXXXX")
  printf '%s\n' "${3%$'\n'}" >"$draft"
  chmod "$2" "$draft"
  chown "${4:-root}:" "$draft"
  mv -f "$draft" "$1"
}

digest() {
  printf '%s\0' "$@" | sha256sum | cut -c 1-32
}

# when_changed NAME DIGEST COMMAND... runs the command unless its last success
# under that name had the same digest.
when_changed() {
  local stamp=/var/lib/muster/$1.applied
  if [[ -f $stamp && $(<"$stamp") == "$2" ]]; then return; fi
  rm -f "$stamp"
  "${@:3}"
  echo "$2" >"$stamp"
}

# start_only_with UNIT FILE keeps a package from starting its service before Muster has
# written that file. So the package can go in early, and the service starts just once.
start_only_with() {
  put_file "/etc/systemd/system/$1.service.d/muster-configured.conf" 644 $'[Unit]\nConditionPathExists='"$2"
}
