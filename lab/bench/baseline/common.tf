# What every baseline has. The runner adds steps/NAME.sh: the function NAME of Muster's scripts, with all that it calls.

variable "nodes" { default = 0 }

resource "tls_private_key" "login" { algorithm = "ED25519" }

locals {
  operator = "198.51.100.7/32"
  login    = tls_private_key.login.private_key_openssh
  users = [{
    name = "deploy", shell = "/bin/bash", sudo = "ALL=(ALL) NOPASSWD:ALL", ssh_authorized_keys = [tls_private_key.login.public_key_openssh]
  }]

  # `cloud-init status --wait` would cost the baseline processor time.
  await_cloud_init = "until test -e /run/cloud-init/result.json; do sleep 0.3; done"

  # A script is one of these, then its values and its calls. A value that it leaves out is empty.
  step = { for name in fileset("steps", "*.sh") : trimsuffix(name, ".sh") => <<-END
    set -eo pipefail
    shopt -s extglob
    exec 8>/dev/null
    mkdir -p /var/lib/muster
    NODE=$(hostname) ADDRESS=$(hostname -I | cut -d ' ' -f 1) DEADLINE=600 RETRY_FOR=600 READY_WITHIN=600
    DEPLOY_USER=deploy AUTHORIZED_KEYS='${tls_private_key.login.public_key_openssh}'
    ${file("steps/${name}")}
  END
  }
}
