# shellcheck shell=bash disable=SC2119,SC2120,SC2154 # roster.sh gives write_inventory its arguments, and owned
# IBM's installer: an image that runs Ansible on the files in /opt/ibm/cluster.

# write_config puts the keys of CONFIG on top of the config.yaml that IBM ships.
write_config() {
  local file=/opt/ibm/cluster/config.yaml shipped=/opt/ibm/cluster/muster/shipped-config.yaml merged
  if ! is_installed; then
    docker run --rm -e LICENSE=accept -v /opt/ibm:/data "$INSTALLER" cp -r cluster /data
    install -D -m 600 "$file" "$shipped"
    # IBM ships an empty one.
    put_file /opt/ibm/cluster/ssh_key 600 "$DEPLOY_KEY"
  fi
  merged=$(printf '%s' "$CONFIG" | python3 -c '
import sys, yaml
config = yaml.safe_load(open(sys.argv[1], "rb")) or {}
config.update(yaml.safe_load(sys.stdin.buffer))
yaml.safe_dump(config, sys.stdout, default_flow_style=False)' "$shipped")
  if is_installed && [[ $merged != "$(<"$file")" ]]; then
    warn "config.yaml has changed, but ICP is not installed again: only nodes that join later get the change"
  fi
  put_file "$file" 600 "$merged"
}

# introduce_nodes tells the installer, and each node, about all the listed nodes.
introduce_nodes() {
  write_inventory
  spread_names
}

# write_inventory [NAME...] lists the members, and the old machines of some that are leaving.
write_inventory() {
  local name role hosts='' identities MEMBERS=("${MEMBERS[@]}")
  for name; do MEMBERS+=("$name ${owned[$name]}"); done
  for role in master worker proxy mgmt va; do
    identities=$(listed "$role")
    [[ -z $identities ]] || hosts+="[${role/mgmt/management}]"$'\n'$(cut -d , -f 1 <<<"$identities")$'\n\n'
  done
  put_file /opt/ibm/cluster/hosts 644 "$hosts"
  mapfile -t identities < <(listed)
  put_file /opt/ibm/cluster/known_hosts 644 "$(known_hosts "${identities[@]}")"
}

# Ansible's environment overrides its own settings, and ssh takes the first value that
# it is given, so these pin the host keys whatever the image says.
run_installer() {
  progress "running ICP's installer: $*"
  # A container outlives a step that was cut off.
  docker rm --force muster-installer &>/dev/null || true
  docker run --rm --name muster-installer --net=host -e LICENSE=accept -e ANSIBLE_HOST_KEY_CHECKING=True \
    -e ANSIBLE_SSH_ARGS='-C -o StrictHostKeyChecking=yes -o UserKnownHostsFile=/installer/cluster/known_hosts -o ServerAliveInterval=30' \
    -v /opt/ibm/cluster:/installer/cluster "$INSTALLER" "$@" || fail "ICP's installer failed; its logs are in /opt/ibm/cluster/logs"
}
