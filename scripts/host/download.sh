# shellcheck shell=bash
# Downloads and packages. A passing fault is retried for RETRY_FOR seconds; an
# answer that will not change fails at once.

# download URL FILE keeps the query, which may be a signature, off the command line and out of messages.
download() {
  local code route=() shown=${1%%\?*} until=$((SECONDS + RETRY_FOR))
  # curl before 7.86 does not understand address ranges in no_proxy.
  if is_direct "$1"; then route=(--noproxy '*'); fi
  until code=$(curl --fail --silent --show-error --location --globoff "${route[@]}" --connect-timeout 10 \
    --speed-limit 1000 --speed-time 30 --write-out '%{http_code} %{http_connect}' --output "$2" --config - <<<"url = $1"); do
    # The second status is a proxy's.
    [[ ! $code =~ 40[0-7]|410 ]] || fail "cannot download $shown: HTTP status ${BASH_REMATCH[0]}"
    ((SECONDS < until)) || fail "cannot download $shown: still failing after ${RETRY_FOR}s"
    progress "retrying $shown"
    sleep 2
  done
}

# download_verified URL SHA256 FILE leaves the file only when its digest is right.
download_verified() {
  local actual
  download "$1" "$3.part"
  actual=$(sha256sum "$3.part" | cut -d ' ' -f 1)
  if [[ $actual != "$2" ]]; then
    rm "$3.part"
    fail "wrong digest: ${1%%\?*} has SHA-256 $actual, not $2"
  fi
  mv "$3.part" "$3"
}

# apt_get outwaits a held lock for as long as the step may run.
apt_get() {
  local output until=$((SECONDS + RETRY_FOR))
  export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
  until output=$(apt-get --yes --quiet --no-install-recommends -o APT::Update::Error-Mode=any \
    -o Acquire::http::Timeout=20 -o Acquire::https::Timeout=20 -o Acquire::Retries=0 \
    -o Dpkg::Options::=--force-confold "$@" 2>&1 8>&-); do
    case $output in
      *'Could not get lock'*)
        progress "waiting for apt's lock: $(grep -m 1 'Could not get lock' <<<"$output")"
        until=$((SECONDS + RETRY_FOR))
        ;;
      *'dpkg was interrupted'*) dpkg --force-confold --configure -a 8>&- ;;
      *'is not signed'* | *NO_PUBKEY* | *'Missing key'* | *'signature verification'*)
        echo "$output"
        fail "wrong signing key: a package repository is not signed by the key and fingerprint that it was given"
        ;;
      *'Failed to fetch'* | *'Release file'*)
        echo "$output"
        ((SECONDS < until)) || fail "apt-get $1 still cannot download after ${RETRY_FOR}s"
        progress "retrying apt-get $1"
        # The lists may name files that the mirror has since replaced.
        [[ $1 == update ]] || apt_get update
        ;;
      *)
        echo "$output"
        fail "apt-get $* failed"
        ;;
    esac
    sleep 2
  done
  echo "$output"
}

# installed_version PACKAGE prints nothing unless the package is fully installed.
installed_version() {
  dpkg-query --show --showformat '${db:Status-Status} ${Version}\n' "$1" 2>/dev/null | sed -n 's/^installed //p' || true
}

ensure_packages() {
  local package missing=()
  for package; do
    [[ -n $(installed_version "$package") ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  apt_get update
  apt_get install "${missing[@]}"
}

# add_repository NAME URL SUITE KEY_URL FINGERPRINT. Only the key with that
# fingerprint is trusted, whatever else the key file holds, and only for that URL.
add_repository() {
  local other key=/var/lib/muster/$1.key keyring=/etc/apt/keyrings/muster-$1.gpg
  # A wrong address from an earlier run must not break the update that installs curl.
  forget_repository "$1"
  ensure_packages curl
  download "$4" "$key"
  # apt goes by the name to tell an armoured key from a binary one.
  if grep -q '^-----BEGIN PGP' "$key"; then keyring=${keyring%gpg}asc; fi
  install -D -m 644 "$key" "$keyring"
  # apt reads no list at all once one address is given with two keys.
  while IFS= read -r other; do
    [[ ${other##*/} == "$1".* ]] || fail "$other already lists $2; remove it from there"
    mv "$other" "$other.disabled"
  done < <(grep -lsF "${2%/}" /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources} || true)
  put_file "/etc/apt/sources.list.d/muster-$1.sources" 644 "Types: deb
URIs: $2
Suites: $3
Components: main
Signed-By: $keyring $5"
  apt_get update
}

forget_repository() {
  rm -f "/etc/apt/sources.list.d/muster-$1.sources"
}
