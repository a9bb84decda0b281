# shellcheck shell=bash
# First contact with a new machine.

boot() {
  require_supported_system
  await_cloud_init
  # For later steps: see internal/step/library.go.
  put_file /var/lib/muster/library.sh 600 "$(declare -f)"
  make_host_key
}

require_supported_system() {
  local system supported
  # shellcheck source=/dev/null
  system=$(source /etc/os-release && echo "$ID ${VERSION_ID:-}")
  printf -v supported '%s, ' "${SYSTEMS[@]}"
  [[ ", $supported" == *", $system, "* && $(uname -m) == @(x86_64|aarch64) ]] ||
    fail "this system is $system $(uname -m); Muster supports ${supported}on amd64 and arm64"
}

await_cloud_init() {
  local status=0
  progress "waiting for cloud-init"
  cloud-init status --wait >/dev/null || status=$?
  case $status in
    0) ;;
    2) warn "cloud-init finished with warnings; 'cloud-init status --long' on the host lists them" ;;
    *)
      cloud-init status --long || true
      fail "cloud-init failed. It runs only at first boot: correct cloudConfig, then replace the machine"
      ;;
  esac
}

# The first-contact key can be read from user data, so every later step pins a
# key that has never left the machine. cloud-init makes none once it is given one.
make_host_key() {
  local key=/etc/ssh/ssh_host_ed25519_key public
  [[ -s $key ]] || ssh-keygen -q -t ed25519 -N '' -f "$key"
  public=$(ssh-keygen -y -f "$key" | cut -d ' ' -f 1,2)
  systemctl try-reload-or-restart ssh.service
  await 30 sshd_offers "$public" || fail "sshd does not offer $key; check its HostKey settings"
  result hostKey "$public"
}

sshd_offers() {
  [[ $(ssh-keyscan -T 5 -t ed25519 127.0.0.1 2>/dev/null) == *"$1"* ]]
}

# A prefetch runs in the background from first contact, and gives up at the first
# fault: a later step repeats its work, and reports.
begin_prefetch() {
  # shellcheck disable=SC2034 # download.sh reads it
  RETRY_FOR=0
  prepare_egress
}
