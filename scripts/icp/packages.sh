# shellcheck shell=bash
# The distribution's packages that each node needs.

# ICP's installer runs its modules with Python 2, on the systems that still have it.
node_packages() {
  local python='python3 python3-yaml'
  if grep -q '^VERSION_ID="1[68]\.04"' /etc/os-release; then python+=' python python-yaml'; fi
  echo "ca-certificates curl socat unzip $python ${SHARES[*]:+nfs-common}"
}

install_registry() {
  start_only_with docker-registry /etc/docker/registry/tls.crt
  ensure_packages apache2-utils curl docker-registry
}

# Debian 13 has the client in a package of its own.
docker_packages() {
  echo docker.io "$(apt-cache pkgnames docker-cli | grep -x docker-cli || true)"
}

prefetch_packages() {
  begin_prefetch
  if [[ $ROLE != boot ]]; then
    apt_get update
    download_node_packages
    return
  fi
  # Every other node is waiting for the registry. The rest comes while that starts, without the host's lock.
  install_registry
  download_node_packages &
}

download_node_packages() {
  local names packages
  names=$(node_packages)
  [[ -n $OWN_DOCKER ]] || names+=" $(docker_packages)"
  read -ra packages <<<"$names"
  apt_get install --download-only "${packages[@]}"
}
