# shellcheck shell=bash
# What every machine gets, whichever system it runs. Each function also takes
# away what is no longer asked for.

authorize_keys() {
  put_file "/home/$DEPLOY_USER/.ssh/authorized_keys" 600 "$AUTHORIZED_KEYS" "$DEPLOY_USER"
}

# prepare_egress comes before any download.
prepare_egress() {
  when_changed trusted-cas "$(digest "$TRUSTED_CAS")" trust_cas
  put_file /etc/muster/environment 600 "$ENVIRONMENT"
  use_egress
  point_apt_at_proxy
}

use_egress() {
  set -a
  # shellcheck source=/dev/null
  source /etc/muster/environment
  set +a
}

trust_cas() {
  local file=/usr/local/share/ca-certificates/muster.crt
  [[ -n $TRUSTED_CAS || -e $file ]] || return 0
  if [[ -n $TRUSTED_CAS ]]; then put_file "$file" 644 "$TRUSTED_CAS"; else rm "$file"; fi
  update-ca-certificates --fresh
}

# apt has no notion of exempt address ranges, but it can ask a program.
point_apt_at_proxy() {
  local config=/etc/apt/apt.conf.d/90muster-proxy detector=/usr/local/sbin/muster-apt-direct
  if [[ -z $PROXY_URL ]]; then
    rm -f "$config" "$detector"
    return
  fi
  put_file "$detector" 755 "#!/bin/bash
$(declare -p DIRECT_HOSTS; declare -f is_direct address_bits)
if is_direct \"\$1\"; then echo DIRECT; fi"
  put_file "$config" 600 "$(printf 'Acquire::%s "%s";\n' \
    http::Proxy "$PROXY_URL" http::Proxy-Auto-Detect "$detector" \
    https::Proxy "$PROXY_URL" https::Proxy-Auto-Detect "$detector")"
}

# is_direct URL tells whether the URL's host is exempt from the proxy.
is_direct() {
  local host=${1#*://} entry spare
  host=${host%%/*} host=${host##*@} host=${host%%:*}
  for entry in "${DIRECT_HOSTS[@]}"; do
    if [[ $entry != */* ]]; then
      [[ .${host,,} != *".${entry#.}" ]] || return 0
    elif [[ $host =~ ^[0-9]+(\.[0-9]+){3}$ ]]; then
      spare=$((32 - ${entry#*/}))
      (($(address_bits "$host") >> spare != $(address_bits "${entry%/*}") >> spare)) || return 0
    fi
  done
  return 1
}

address_bits() {
  local a b c d
  IFS=. read -r a b c d <<<"$1"
  echo $((10#$a << 24 | 10#$b << 16 | 10#$c << 8 | 10#$d))
}

# share_environment UNIT gives a service the proxy and the trusted CAs.
share_environment() {
  local drop_in=/etc/systemd/system/$1.service.d/muster.conf
  [[ -e $drop_in ]] || put_file "$drop_in" 644 $'[Service]\nEnvironmentFile=/etc/muster/environment'
}
