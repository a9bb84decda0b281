# shellcheck shell=bash
# The registry on boot, and what goes into it. It is the distribution's package and
# not a container, so it needs no image from elsewhere and can serve Docker itself.

serve_registry() {
  prepare_egress
  install_registry
  trust_registry
  when_changed registry "$(digest "$CERTIFICATE" "$REGISTRY_USER" "$REGISTRY_PASSWORD" "$(registry_config)")" configure_registry
  systemctl enable docker-registry
  systemctl start docker-registry
  if ! await "$READY_WITHIN" registry_answers || ! registry_call /v2/; then
    journalctl --unit docker-registry --lines 15 --no-pager --output cat || true
    fail "the registry does not start"
  fi
  if [[ -n $FILE_SOURCE ]]; then when_changed docker-package "$FILE_SHA256" publish_docker_package; fi
}

configure_registry() {
  local folder=/etc/docker/registry login
  login=$(printf '%s' "$REGISTRY_PASSWORD" | htpasswd -n -i -B "$REGISTRY_USER")
  put_file "$folder/htpasswd" 600 "$login" docker-registry
  put_file "$folder/tls.key" 600 "$PRIVATE_KEY" docker-registry
  put_file "$folder/tls.crt" 644 "$CERTIFICATE"
  put_file "$folder/config.yml" 644 "$(registry_config)"
  put_file /etc/systemd/system/docker-registry.service.d/muster.conf 644 $'[Service]\nAmbientCapabilities=CAP_NET_BIND_SERVICE'
  systemctl daemon-reload
  systemctl restart docker-registry
}

registry_config() {
  cat <<'YAML'
version: 0.1
storage:
  filesystem: {rootdirectory: /var/lib/docker-registry}
http:
  addr: ":443"
  tls: {certificate: /etc/docker/registry/tls.crt, key: /etc/docker/registry/tls.key}
auth:
  htpasswd: {realm: registry, path: /etc/docker/registry/htpasswd}
YAML
}

# As a blob, the package reaches the nodes over TLS and by its digest.
publish_docker_package() {
  local file upload
  obtain_file
  upload=$(registry_call /v2/muster/docker-package/blobs/uploads/ --request POST --dump-header - |
    sed -n 's|^location: https://[^/]*\([^\r]*\).*|\1|Ip')
  registry_call "$upload&digest=sha256:$FILE_SHA256" --upload-file "$file"
  rm -f /var/lib/muster/download
}
