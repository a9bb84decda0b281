# shellcheck shell=bash
# The Kubernetes API, from a server. kubectl comes with RKE2's first start, so
# whatever a server may need before that is done with curl.

kube() {
  /var/lib/rancher/rke2/bin/kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml "$@"
}

# api PATH [CURL OPTION...] asks the server at the address API, or else this one.
api() {
  curl --silent --show-error --fail --noproxy '*' --connect-timeout 3 --max-time 30 \
    --cacert /etc/muster/rke2-ca.pem --cert /etc/muster/rke2-admin.pem "${@:2}" "https://${API:-127.0.0.1}:6443$1"
}

server_answers() {
  API=$1 api /readyz --max-time 5 &>/dev/null
}

# list_nodes FACT... prints a row for each Node, or for those that LABELS or
# FIELDS select. "-" stands for a fact that is not set. cloud-init needs Python,
# so every host has it.
list_nodes() {
  api "/api/v1/nodes?labelSelector=${LABELS:-}&fieldSelector=${FIELDS:-}" --retry 3 | python3 -c '
import json, sys
for node in json.loads(sys.stdin.read() or sys.exit(1))["items"]:
    meta, status = node["metadata"], node["status"]
    labels, notes = meta.get("labels", {}), meta.get("annotations", {})
    ready = next((c for c in status.get("conditions", []) if c["type"] == "Ready"), {})
    facts = {
        "name": meta["name"],
        "machine": labels.get("muster/machine"),
        "server": labels.get("node-role.kubernetes.io/etcd"),
        "address": next((a["address"] for a in status.get("addresses", []) if a["type"] == "InternalIP"), ""),
        "version": status["nodeInfo"]["kubeletVersion"],
        "ready": ready.get("status"),
        "cordoned": node["spec"].get("unschedulable"),
        "why": ready.get("message"),
        "taints": ",".join(t["key"] + ":" + t["effect"] for t in node["spec"].get("taints", [])),
        "ourLabels": notes.get("muster/labels"),
        "ourTaints": notes.get("muster/taints"),
        "leftEtcd": notes.get("etcd.rke2.cattle.io/removed-node-name"),
    }
    print(*(facts[name] or "-" for name in sys.argv[1:]))
' "$@"
}

# node_fact NAME FACT... prints nothing if there is no such Node.
node_fact() {
  FIELDS=metadata.name=$1 list_nodes "${@:2}"
}

# evict NAME takes a Node out of the cluster, whether or not its machine is alive.
# It is safe to repeat.
evict() {
  local server
  server=$(node_fact "$1" server)
  if [[ -n $server ]]; then progress "deleting the Node $1"; fi
  if [[ $server == true ]]; then
    api "/api/v1/nodes/$1" --output /dev/null --request PATCH --header 'Content-Type: application/merge-patch+json' \
      --data '{"metadata": {"annotations": {"etcd.rke2.cattle.io/remove": "true"}}}'
    await "$READY_WITHIN" has_left_etcd "$1" ||
      fail "$1 is still a member of etcd after ${READY_WITHIN}s; removing one takes a majority of healthy servers"
  fi
  await "$READY_WITHIN" is_deleted "/api/v1/nodes/$1" || fail "cannot delete the Node $1"
  # The garbage collector would get to the password, but maybe not before the name is used again.
  await "$READY_WITHIN" is_deleted "/api/v1/namespaces/kube-system/secrets/$1.node-password.rke2" ||
    fail "cannot delete the node password of $1"
}

has_left_etcd() {
  local member
  member=$(node_fact "$1" leftEtcd) && [[ $member != - ]]
}

# is_deleted PATH asks for the deletion until the object is gone, finalizers and all.
is_deleted() {
  [[ $(api "$1" --request DELETE --output /dev/null --write-out '%{http_code}' 2>/dev/null) == 404 ]]
}
