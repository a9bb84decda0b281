# User metadata prepares each machine. Nodes refer to boot and wait for cloud-init; a balancer is on its first member's subnet.

terraform {
  required_providers {
    ibm = { source = "ibm-cloud/ibm" }
    tls = { source = "registry.terraform.io/hashicorp/tls" }
  }
}

resource "tls_private_key" "registry" {
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_self_signed_cert" "registry" {
  private_key_pem       = tls_private_key.registry.private_key_pem
  is_ca_certificate     = true
  dns_names             = ["boot.bench.icp"]
  allowed_uses          = ["cert_signing", "digital_signature", "server_auth"]
  validity_period_hours = 24
  subject { common_name = "boot" }
}

locals {
  counts = { master = 3, mgmt = 1, proxy = 3, worker = 3 }
  roles  = merge([for role, count in local.counts : { for n in range(count) : "${role}0${n + 1}" => role }]...)
  ports  = { master = [8443, 8001, 8500, 8600, 9443], proxy = [80, 443] }
  icp    = <<-END
    ${local.step.prepare_node}
    REGISTRY=boot.bench.icp REGISTRY_CA='${tls_self_signed_cert.registry.cert_pem}' DEVICE=/dev/xvdc OWN_NAME="$ADDRESS $NODE"
  END
}

resource "ibm_security_group" "machines" { name = "bench" }

resource "ibm_security_group_rule" "machines" {
  for_each          = { (local.operator) = "ingress", "10.0.0.0/8" = "ingress", "0.0.0.0/0" = "egress" }
  security_group_id = ibm_security_group.machines.id
  direction         = each.value
  remote_ip         = each.key
}

resource "ibm_storage_file" "masters" {
  for_each   = toset(["/var/lib/registry", "/var/lib/icp/audit"])
  type       = "Endurance"
  datacenter = "dal10"
  capacity   = 20
  iops       = 2
}

resource "ibm_compute_vm_instance" "boot" {
  hostname                   = "bench-boot"
  domain                     = "bench.icp"
  datacenter                 = "dal10"
  os_reference_code          = "UBUNTU_24_64"
  cores                      = 4
  memory                     = 4096
  disks                      = [100, 100]
  private_security_group_ids = [ibm_security_group.machines.id]
  public_security_group_ids  = [ibm_security_group.machines.id]
  user_metadata = "#cloud-config\n${jsonencode({
    users = local.users, runcmd = [["bash", "/root/install.sh"]]
    write_files = [{ path = "/root/install.sh", encoding = "gz+b64", content = base64gzip(<<-END
      ${local.step.serve_registry}
      ${local.icp}
      REGISTRY_IP=$ADDRESS CERTIFICATE=$REGISTRY_CA PRIVATE_KEY='${tls_private_key.registry.private_key_pem}'
      REGISTRY_USER=bench REGISTRY_PASSWORD=${sha1(local.login)}
      serve_registry
      prepare_node
    END
    ) }]
  })}"
}

resource "ibm_compute_vm_instance" "node" {
  for_each                   = local.roles
  hostname                   = "bench-${each.key}"
  domain                     = "bench.icp"
  datacenter                 = "dal10"
  os_reference_code          = "UBUNTU_24_64"
  cores                      = 4
  memory                     = 16384
  disks                      = [100, 100]
  private_security_group_ids = [ibm_security_group.machines.id]
  public_security_group_ids  = [ibm_security_group.machines.id]
  file_storage_ids           = [for share in ibm_storage_file.masters : share.id if each.value == "master"]
  user_metadata = "#cloud-config\n${jsonencode({
    users = local.users, runcmd = [["bash", "/root/install.sh"]]
    write_files = [{ path = "/root/install.sh", encoding = "gz+b64", content = base64gzip(<<-END
      ${local.icp}
      REGISTRY_IP=${ibm_compute_vm_instance.boot.ipv4_address_private}
      SHARES=(${join(" ", [for path, share in ibm_storage_file.masters : "'${share.mountpoint} ${path}'" if each.value == "master"])})
      prepare_node
    END
    ) }]
  })}"

  connection {
    host         = self.ipv4_address_private
    bastion_host = ibm_compute_vm_instance.boot.ipv4_address
    user         = "deploy"
    private_key  = local.login
  }
  provisioner "remote-exec" { inline = [local.await_cloud_init] }
}

resource "ibm_lbaas" "front" {
  for_each = local.ports
  name     = "bench-${each.key}"
  subnets  = [ibm_compute_vm_instance.node["${each.key}01"].private_subnet_id]
  dynamic "protocols" {
    for_each = each.value
    content {
      frontend_protocol = "TCP"
      frontend_port     = protocols.value
      backend_protocol  = "TCP"
      backend_port      = protocols.value
    }
  }
}

# A balancer takes one change at a time, and the instances of one resource cannot be chained.
resource "ibm_lbaas_server_instance_attachment" "first" {
  for_each           = ibm_lbaas.front
  lbaas_id           = each.value.id
  private_ip_address = ibm_compute_vm_instance.node["${each.key}01"].ipv4_address_private
}

resource "ibm_lbaas_server_instance_attachment" "second" {
  for_each           = ibm_lbaas_server_instance_attachment.first
  lbaas_id           = each.value.lbaas_id
  private_ip_address = ibm_compute_vm_instance.node["${each.key}02"].ipv4_address_private
}

resource "ibm_lbaas_server_instance_attachment" "third" {
  for_each           = ibm_lbaas_server_instance_attachment.second
  lbaas_id           = each.value.lbaas_id
  private_ip_address = ibm_compute_vm_instance.node["${each.key}03"].ipv4_address_private
}
