# What the installer's stand-in does on a node, as root. install.go sets the variables.
# shellcheck shell=bash disable=SC2154
set -euo pipefail

marker=/etc/cfc/roles
image=$repository/icp-platform-ui:3.1.2

fail() { echo "$1" >&2 && exit 1; }
has_role() { [[ " $roles " == *" $1 "* ]]; }

check_node() {
  local master folder
  docker info >/dev/null || fail "Docker is not running"
  [[ $(getent ahostsv4 "$(hostname)") != 127.* ]] || fail "$(hostname) must not resolve to a loopback address"
  for master in $masters; do
    timeout 10 bash -c ": </dev/tcp/$master/22" || fail "cannot reach the master $master"
  done
  if has_role master && [[ $masters == *" "* ]]; then
    for folder in /var/lib/registry /var/lib/icp/audit; do
      mountpoint --quiet $folder || fail "several masters must share $folder"
    done
  fi
}

# serve PORT
serve() {
  docker rm --force "icp-$1" &>/dev/null
  docker run --detach --name "icp-$1" --restart always --network host --env CREDENTIALS="$credentials" "$image" "$1"
}

join() {
  check_node
  if $private_registry; then docker login --username "$user" --password-stdin "${repository%%/*}" <<<"$password"; fi
  docker pull --quiet "$image"
  if has_role master; then serve 8443 && serve 8001; fi
  if has_role proxy; then serve 443; fi
  install -D -m 644 /dev/stdin $marker <<<"$roles"
}

leave() { rm -f $marker; }
