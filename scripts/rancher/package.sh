# shellcheck shell=bash
# Gets RKE2 at exactly VERSION onto the host.

prefetch_rke2() {
  begin_prefetch
  fetch_rke2
}

# A head start leaves all but the download as it is, settings included: the node's turn may never come.
prefetch_next_rke2() {
  require_safe_upgrade "$NODE" "$(</var/lib/muster/rke2.version)"
  use_egress
  RETRY_FOR=0 fetch_rke2
}

fetch_rke2() {
  when_changed rke2-download "$(digest "$VERSION" "${PINNED_DIGESTS[@]}")" download_rke2
}

download_rke2() {
  local release=$MIRROR/${VERSION/+/%2B} sums=/var/lib/muster/rke2.sha256 architecture tarball expected
  architecture=$(dpkg --print-architecture)
  tarball=rke2.linux-$architecture.tar.gz
  progress "downloading RKE2 $VERSION"
  # Host ports, and so the ingress, are made with the host's own iptables.
  ensure_packages curl iptables
  download "$release/sha256sum-$architecture.txt" "$sums"
  expected=$(awk -v file="$tarball" '$2 == file { print $1 }' "$sums")
  [[ -n $expected ]] || fail "$release/sha256sum-$architecture.txt does not list $tarball"
  [[ ${#PINNED_DIGESTS[@]} == 0 || " ${PINNED_DIGESTS[*]} " == *" $expected "* ]] ||
    fail "wrong digest: $release/$tarball is listed with SHA-256 $expected, which is not in rke2Sha256"
  download_verified "$release/$tarball" "$expected" /var/lib/muster/rke2.tar.gz
}

unpack_rke2() {
  when_changed rke2-unpack "$VERSION" \
    tar -xzf /var/lib/muster/rke2.tar.gz -C /usr/local --no-same-owner --no-overwrite-dir
}

# require_safe_upgrade WHO RUNNING. RKE2 itself starts on whatever data it finds.
require_safe_upgrade() {
  local from to
  IFS=. read -r _ from _ <<<"$2"
  IFS=. read -r _ to _ <<<"$VERSION"
  printf '%s\n' "$2" "$VERSION" | sort -C -V ||
    fail "$1 runs RKE2 $2, and $VERSION would be a downgrade; set rke2Version to $2 or later"
  ((to <= from + 1)) ||
    fail "$1 runs RKE2 $2, and $VERSION would skip a minor version; upgrade to v1.$((from + 1)) first"
}
