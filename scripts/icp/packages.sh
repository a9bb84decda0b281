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
  local names packages docker=''
  begin_prefetch
  # Every other node is waiting for the registry.
  if [[ $ROLE == boot ]]; then install_registry; else apt_get update; fi
  if [[ -z $OWN_DOCKER ]] && ! command -v docker; then docker=$(docker_packages); fi
  names="$(node_packages) $docker"
  read -ra packages <<<"$names"
  if [[ $ROLE == boot ]]; then
    # This goes on, without the host's lock, while the registry starts.
    apt_get install --download-only "${packages[@]}" &
  elif [[ -n $docker ]]; then
    start_only_with docker /etc/muster/docker-environment
    installing_docker distribution apt_get install "${packages[@]}"
  else
    ensure_packages "${packages[@]}"
  fi
}
