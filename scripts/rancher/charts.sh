# shellcheck shell=bash
# Hands MANIFESTS to the cluster, and waits for what RKE2's Helm controller makes
# of them. CHARTS holds rows of "NAME NAMESPACE WORKLOAD".

install_charts() {
  local -A before=() stuck=()
  local row name namespace workload cause record early=/var/lib/muster/charts-ordered-early
  if [[ -n $RANCHER_HOST ]]; then require_no_downgrade; fi
  for row in "${CHARTS[@]}"; do
    read -r name namespace workload <<<"$row"
    before[$name]=$(chart_state "$name")
    stuck[$name]=$(unfinished_revisions)
  done
  rm -f "$early"
  order_charts
  remove_unwanted_charts

  for row in "${CHARTS[@]}"; do
    read -r name namespace workload <<<"$row"
    for record in ${stuck[$name]}; do kube -n "$namespace" delete "$record" --ignore-not-found; done
    progress "waiting for $name"
    await "$READY_WITHIN" is_installed || chart_failed "Helm has not installed $name"
    if [[ $name == rancher ]]; then printf '%s' "$RANCHER_VERSION" | put_config_map muster-rancher version; fi
    await "$READY_WITHIN" is_rolled_out || chart_failed "$name is not healthy"
  done
  if [[ -n $RANCHER_HOST ]]; then
    await "$READY_WITHIN" rancher_answers || fail "Rancher does not answer through the ingress after ${READY_WITHIN}s: $cause"
  fi
}

order_charts() {
  # Helm takes these in place of its own list, so they are all that the host trusts.
  if [[ -n $TRUSTED_CAS ]]; then put_config_map muster-trusted-cas bundle.pem </etc/ssl/certs/ca-certificates.crt; fi
  if [[ -n $MANIFESTS ]]; then printf '%s' "$MANIFESTS" | kube_apply; fi
}

# A failure is install_charts's to report: it must not leave the cluster's founding unrecorded.
order_charts_early() {
  touch /var/lib/muster/charts-ordered-early
  order_charts || true
}

# Rancher migrates its data as it starts, and cannot read it afterwards at an older version.
# So a version counts from when Helm has installed it, healthy or not.
require_no_downgrade() {
  local running
  running=$(kube -n kube-system get configmap muster-rancher --ignore-not-found --output 'jsonpath={.data.version}')
  printf '%s\n' "$running" "$RANCHER_VERSION" | sort -C -V ||
    fail "the cluster has run Rancher $running, and $RANCHER_VERSION would be a downgrade; set rancherVersion to $running or later." \
      "If no pod of it ever started, delete the ConfigMap muster-rancher in kube-system instead"
}

# Under failurePolicy abort, Helm's job refuses any values for as long as a release's
# last revision is unfinished. Without that record it carries on from the last good
# one, and uninstalls nothing. What the founding step ordered may be pending for good reason.
unfinished_revisions() {
  local states=failed
  [[ -e $early ]] || states+=,pending-install,pending-upgrade
  kube -n "$namespace" get secrets --output name --selector "owner=helm,name=$name,status in ($states)"
}

# chart_state NAME prints the chart's generation, and the ID and successes of its job.
chart_state() {
  local generation job
  generation=$(kube -n kube-system get helmchart "$1" --ignore-not-found --output 'jsonpath={.metadata.generation}') &&
    job=$(kube -n kube-system get job "helm-install-$1" --ignore-not-found --output 'jsonpath={.metadata.uid} {.status.succeeded}') &&
    echo "$generation $job"
}

# The job of a chart that has just changed may still be the old one.
is_installed() {
  local old_generation old_job generation job succeeded
  read -r old_generation old_job _ <<<"${before[$name]}"
  read -r generation job succeeded < <(chart_state "$name")
  [[ $succeeded == 1 && ($generation == "$old_generation" || $job != "$old_job") ]] && return
  cause="its job is helm-install-$name, in kube-system"
  return 1
}

is_rolled_out() {
  cause=$(kube -n "$namespace" rollout status "$workload" --watch=false 2>&1) && [[ $cause == *'successfully rolled out'* ]]
}

chart_failed() {
  kube -n kube-system logs "job/helm-install-$name" --tail 8 2>/dev/null || true
  kube -n "$namespace" get pods --output wide 2>/dev/null | grep -m 8 "^${workload#*/}-" || true
  fail "$1 after ${READY_WITHIN}s: $cause"
}

# The name is pinned to this server, since DNS often comes after `up`.
rancher_answers() {
  local trust=()
  if [[ -n $RANCHER_CA ]]; then
    put_file /etc/muster/rancher-ca.pem 644 "$RANCHER_CA"
    trust=(--cacert /etc/muster/rancher-ca.pem)
  fi
  cause=$(curl --silent --show-error --fail --noproxy '*' --max-time 10 --output /dev/null "${trust[@]}" \
    --resolve "$RANCHER_HOST:443:$ADDRESS" "https://$RANCHER_HOST/healthz" 2>&1)
}

# The Helm controller uninstalls a chart when its object is deleted.
remove_unwanted_charts() {
  local selector=muster/chart
  if ((${#KEEP[@]})); then selector+=",muster/chart notin ($(IFS=, && echo "${KEEP[*]}"))"; fi
  kube -n kube-system delete helmcharts,helmchartconfigs --selector "$selector" --timeout "${READY_WITHIN}s"
}
