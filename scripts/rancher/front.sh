# shellcheck shell=bash
# shellcheck disable=SC2153 # names in capitals are the step's values
# How a server comes into the load balancer and leaves it with no request lost.

# The balancer checks a beacon in place of each port. BEACONS holds "PORT:BEACON". A
# beacon is open while its port is, and the Node was not cordoned or gone when last seen.
# So a server gets no new calls while it can still answer them. The API's beacon also takes
# that it has just read the Node from etcd. The program reads nothing from those who connect.
light_beacons() {
  local program=/etc/muster/beacons.py unit
  ((${#BEACONS[@]})) || return 0
  put_file "$program" 644 '
import json, select, socket, ssl, sys, time
from http.client import HTTPSConnection
node, address, *pairs = sys.argv[1:]
lit, wanted = {}, True

def is_wanted():
    tls = ssl.create_default_context(cafile="/etc/muster/rke2-ca.pem")
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    tls.load_cert_chain("/etc/muster/rke2-admin.pem")
    api = HTTPSConnection("127.0.0.1", 6443, timeout=5, context=tls)
    api.request("GET", "/api/v1/nodes/" + node)
    answer = api.getresponse()
    return answer.status != 404 and not json.load(answer)["spec"].get("unschedulable")

def attempt(call, *arguments):
    try:
        return call(*arguments)
    except Exception as error:
        print(call.__name__, *arguments, repr(error), flush=True)

while True:
    if (heard := attempt(is_wanted)) is not None:
        wanted = heard
    for port, beacon in (map(int, pair.split(":")) for pair in pairs):
        if (heard if port == 6443 else wanted) and attempt(socket.create_connection, (address, port), 2):
            lit[beacon] = lit.get(beacon) or socket.create_server((address, beacon))
        elif beacon in lit:
            lit.pop(beacon).close()
    until = time.monotonic() + 2
    while (left := until - time.monotonic()) > 0:
        for called in select.select(lit.values(), [], [], left)[0]:
            attempt(called.accept)'
  printf -v unit '%s\n' '[Service]' "ExecStart=/usr/bin/python3 $program $NODE $ADDRESS ${BEACONS[*]}" \
    Restart=always RestartSec=3 '[Install]' WantedBy=multi-user.target
  put_file /etc/systemd/system/muster-beacons.service 644 "$unit"
  when_changed beacons "$(digest "$unit" "$(<"$program")")" restart_beacons
}

# A balancer that finds no beacon at all still passes calls on, so nothing else would tell.
await_beacon() {
  ((${#BEACONS[@]})) || return 0
  [[ $(node_fact "$NODE" cordoned) == True ]] || await "$READY_WITHIN" is_open "$ADDRESS" "${BEACONS[0]#*:}" ||
    fail "the balancer's check would fail here; 'journalctl -u muster-beacons' says why"
}

restart_beacons() {
  systemctl enable muster-beacons
  systemctl restart muster-beacons
}

# step_aside NAME takes all duties off a cordoned server, before it leaves etcd.
step_aside() {
  local facts server address
  facts=$(node_fact "$1" server address)
  read -r server address <<<"$facts"
  [[ $server == true ]] || return 0
  progress "waiting for the balancer to let go of $1"
  await 120 front_avoids "$address" || warn "the balancer may still send calls to $1"
  take_etcd_lead "$address" || warn "$1 may still lead etcd, so the API may pause for an election"
}

# front_avoids ADDRESS knows a server by its certificate. A balancer that spreads calls
# over seven would miss one in a hundred calls only once in five million tries.
front_avoids() {
  python3 -c '
import ssl, sys
def certificate(host): return ssl.get_server_certificate((host, 6443), timeout=5)
try: leaver = certificate(sys.argv[1])
except OSError: leaver = None
sys.exit(any(certificate(sys.argv[2]) == leaver for _ in range(100)))' "$1" "$FRONT" 2>/dev/null
}

# take_etcd_lead ADDRESS. A leader that is removed just stops, and the rest take up to
# ten seconds to elect another. The host has no etcdctl, so this speaks gRPC: the answer
# to Status begins with the cluster's ID and this member's, which MoveLeader takes as
# its only field. A member that does not lead declines, which is as good.
take_etcd_lead() {
  printf '\0\0\0\0\0' | call_etcd 127.0.0.1 Status | python3 -c '
import re, struct, sys
member = re.match(rb"(?s).{7}\x08[\x80-\xff]*.\x10([\x80-\xff]*.)", sys.stdin.buffer.read())[1]
sys.stdout.buffer.write(struct.pack(">xIB", 1 + len(member), 0x08) + member)' |
    call_etcd "$1" MoveLeader --output /dev/null --dump-header - | grep -E '^grpc-status: 0|not leader'
}

# call_etcd ADDRESS METHOD [CURL OPTION...] takes the request from standard input.
call_etcd() {
  local tls=/var/lib/rancher/rke2/server/tls/etcd
  curl --silent --show-error --fail --noproxy '*' --http2 --max-time 20 "${@:3}" \
    --cacert "$tls/server-ca.crt" --cert "$tls/client.crt" --key "$tls/client.key" \
    --header 'Content-Type: application/grpc' --header 'TE: trailers' --data-binary @- "https://$1:2379/etcdserverpb.Maintenance/$2"
}
