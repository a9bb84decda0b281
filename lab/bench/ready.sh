# The ready states, checked on the hosts in the same way for every contender.
# shellcheck shell=bash
set -euo pipefail

# rancher_is_ready NODES VERSION
rancher_is_ready() {
  local host kubectl=(/var/lib/rancher/rke2/bin/kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml)
  "${kubectl[@]}" get nodes | tee /dev/stderr | awk -v version="$2" '$2 == "Ready" && $5 == version' | wc -l | grep -x "$1"
  host=$("${kubectl[@]}" --namespace cattle-system get ingress --output 'jsonpath={.items[0].spec.rules[0].host}')
  curl --silent --show-error --fail --insecure --resolve "$host:443:$(hostname -I | cut -d ' ' -f 1)" "https://$host/healthz"
}

# minions_answer COUNT PATIENCE SECONDS pings, with that patience each time, until so many have answered or time is up.
minions_answer() {
  local answered=''
  while :; do
    answered=$({ echo "$answered" && PYTHONUNBUFFERED=1 timeout "$2" salt --out=txt '*' test.ping || true; } | grep ': True$' | sort -u || true)
    (($(grep -c . <<<"$answered") < $1)) || return 0
    ((SECONDS < $3)) || { echo "only these answer: $answered" && return 1; }
    sleep 0.2
  done
}

# The baselines bring no way to have their keys accepted, so their master takes any.
accept_all_keys() {
  systemd-run bash -c 'while sleep 0.3; do salt-key -y -a "*" >/dev/null; done'
}

icp_node_is_ready() {
  local trusted=(/etc/docker/certs.d/*)
  docker info >/dev/null
  mountpoint /var/lib/docker
  curl --silent --show-error --cacert "${trusted[0]}/ca.crt" "https://${trusted[0]##*/}/v2/" | grep UNAUTHORIZED
  [[ $(hostname) != *-master* ]] || { mountpoint /var/lib/registry && mountpoint /var/lib/icp/audit; }
}
