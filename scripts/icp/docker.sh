# shellcheck shell=bash
# Docker, from the user's package if PACKAGE_SHA256 names one.

install_docker() {
  local origin=${PACKAGE_SHA256:-distribution} record=/var/lib/muster/docker-origin settings
  configure_docker
  settings=$(digest "$(cat /etc/muster/docker-environment /etc/systemd/system/docker.service.d/muster.conf)" "$TRUSTED_CAS")
  if ! command -v docker || [[ -e $record.begun ]]; then
    if [[ -n $PACKAGE_SHA256 ]]; then installing_docker "$origin" run_docker_package; else installing_docker "$origin" install_distribution_docker; fi
    when_changed docker "$settings" true
  elif [[ $(cat "$record" 2>/dev/null || echo distribution) != "$origin" ]]; then
    warn "Docker was already installed from elsewhere, so docker.package has no effect here"
  fi
  systemctl enable docker
  retry_docker_at_boot
  when_changed docker "$settings" systemctl restart docker
  systemctl start docker || docker_failed
  await "$READY_WITHIN" docker info >/dev/null || docker_failed
  usermod --append --groups docker "$DEPLOY_USER"
}

# installing_docker ORIGIN COMMAND... marks the install as begun, so that an interrupted one
# is not taken for the image's own Docker.
installing_docker() {
  local record=/var/lib/muster/docker-origin
  touch "$record.begun"
  progress "installing Docker"
  "${@:2}"
  echo "$1" >"$record"
  rm "$record.begun"
}

# This comes first because a package starts the service. Docker has an environment of
# its own, in which the registry is exempt from the proxy, and which keeps images out
# of containerd's store: that is on the first disk.
configure_docker() {
  put_file /etc/muster/docker-environment 600 "$(sed "/^no_proxy=/I s/\$/,$REGISTRY/" /etc/muster/environment)
DOCKER_DRIVER=overlay2"
  put_file /etc/systemd/system/docker.service.d/muster.conf 644 "[Unit]
RequiresMountsFor=/var/lib/docker ${SHARES[*]#* }
[Service]
EnvironmentFile=/etc/muster/docker-environment"
  systemctl daemon-reload
}

# systemd tries a mount once, and gives up on Docker with it. Each start of Docker tries its mounts anew.
retry_docker_at_boot() {
  put_file /etc/systemd/system/muster-start-docker.service 644 "[Unit]
Description=Start Docker once its storage can be mounted
[Service]
ExecStart=/bin/systemctl start docker.service
Restart=on-failure
RestartSec=10
[Install]
WantedBy=multi-user.target"
  systemctl enable muster-start-docker
}

install_distribution_docker() {
  local packages
  apt_get update
  read -ra packages <<<"$(docker_packages)"
  apt_get install "${packages[@]}"
}

run_docker_package() {
  local folder=/var/lib/muster/docker-package
  mkdir -p "$folder"
  await "$RETRY_FOR" registry_call "/v2/muster/docker-package/blobs/sha256:$PACKAGE_SHA256" --output "$folder/docker.bin" ||
    fail "cannot get the Docker package from $REGISTRY"
  sha256sum --check <<<"$PACKAGE_SHA256  $folder/docker.bin" || fail "the Docker package from $REGISTRY has the wrong digest"
  chmod +x "$folder/docker.bin"
  install_docker_package "$folder"
  rm -r "$folder"
}

# The package calls apt without waiting for its lock, which another job may take at any time.
install_docker_package() {
  local attempt
  for attempt in 1 2 3; do
    apt_get install --fix-broken
    if (cd "$1" && ./docker.bin --install 8>&-); then return; fi
    progress "docker.package failed, in attempt $attempt of 3"
    sleep 2
  done
  fail "docker.package failed to install"
}

docker_failed() {
  journalctl --unit docker --lines 15 --no-pager --output cat || true
  fail "Docker does not start"
}
