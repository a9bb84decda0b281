# The server's provisioner installs RKE2 and Rancher. Each agent refers to the server, and waits until its Node is Ready.

variable "rke2_version" { type = string }
variable "rancher_version" { type = string }

resource "aws_iam_role" "node" {
  for_each = toset(["server", "agent"])
  assume_role_policy = jsonencode({
    Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_instance_profile" "node" {
  for_each = aws_iam_role.node
  role     = each.value.name
}

resource "tls_private_key" "rke2" {
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

# One certificate is both of RKE2's authorities, its administrator and Rancher's own.
resource "tls_self_signed_cert" "rke2" {
  private_key_pem       = tls_private_key.rke2.private_key_pem
  is_ca_certificate     = true
  dns_names             = ["rancher.test"]
  allowed_uses          = ["cert_signing", "digital_signature", "client_auth", "server_auth"]
  validity_period_hours = 24
  subject {
    common_name  = "admin"
    organization = "system:masters"
  }
}

locals {
  certificate = tls_self_signed_cert.rke2.cert_pem
  key         = tls_private_key.rke2.private_key_pem
  password    = sha256(local.key)
  rke2        = <<-END
    VERSION=${var.rke2_version} MIRROR=http://mirror.lab/rke2 SERVER_CA='${local.certificate}'
    CONFIG='token-file: /etc/rancher/rke2/token' TOKEN=K10${sha256(local.certificate)}::
  END
  manifests = [
    { apiVersion = "v1", kind = "Namespace", metadata = { name = "cattle-system" } },
    {
      apiVersion = "v1", kind = "Secret", metadata = { name = "tls-rancher-ingress", namespace = "cattle-system" }
      type       = "kubernetes.io/tls", stringData = { "tls.crt" = local.certificate, "tls.key" = local.key }
    },
    {
      apiVersion = "helm.cattle.io/v1", kind = "HelmChart", metadata = { name = "rancher", namespace = "kube-system" }
      spec = {
        chart         = "rancher", version = var.rancher_version, targetNamespace = "cattle-system"
        valuesContent = yamlencode({ hostname = "rancher.test", replicas = 1, ingress = { ingressClassName = "traefik", tls = { source = "secret" } } })
      }
    },
  ]
}

resource "aws_instance" "server" {
  ami                         = data.aws_ami.ubuntu.id
  instance_type               = "t3.large"
  subnet_id                   = aws_subnet.public.id
  vpc_security_group_ids      = [aws_security_group.machines.id]
  associate_public_ip_address = true
  source_dest_check           = false
  iam_instance_profile        = aws_iam_instance_profile.node["server"].name
  user_data                   = "#cloud-config\n${jsonencode({ hostname = "bench-server-1", users = local.users })}"

  connection {
    host        = self.public_ip
    user        = "deploy"
    private_key = local.login
  }
  provisioner "file" {
    destination = "install.sh"
    content     = <<-END
      ${local.step.found_cluster}
      ${local.step.install_charts}
      ${local.rke2}
      UNIT=rke2-server MACHINE=${self.id} TOKEN+=server:${local.password} AGENT_PASSWORD=${local.password}
      USER_CONFIG='{ingress-controller: traefik, agent-token-file: /etc/rancher/rke2/agent-token}'
      SERVER_CA_KEY='${local.key}'
      CLIENT_CA=$SERVER_CA CLIENT_CA_KEY=$SERVER_CA_KEY ADMIN_CERTIFICATE=$SERVER_CA ADMIN_KEY=$SERVER_CA_KEY RANCHER_CA=$SERVER_CA
      RANCHER_HOST=rancher.test CHARTS=('rancher cattle-system deployment/rancher')
      MANIFESTS='${join("---\n", [for manifest in local.manifests : yamlencode(manifest)])}'
      found_cluster
      install_charts
    END
  }
  provisioner "remote-exec" { inline = ["sudo bash install.sh"] }
}

resource "aws_instance" "agent" {
  count                       = var.nodes
  ami                         = data.aws_ami.ubuntu.id
  instance_type               = "t3.large"
  subnet_id                   = aws_subnet.public.id
  vpc_security_group_ids      = [aws_security_group.machines.id]
  associate_public_ip_address = true
  source_dest_check           = false
  iam_instance_profile        = aws_iam_instance_profile.node["agent"].name
  user_data                   = "#cloud-config\n${jsonencode({ hostname = "bench-agent-${count.index + 1}", users = local.users })}"

  connection {
    host        = self.public_ip
    user        = "deploy"
    private_key = local.login
  }
  provisioner "file" {
    destination = "install.sh"
    content     = <<-END
      ${local.step.install_agent}
      ${local.step.node_is_ready}
      ${local.rke2}
      UNIT=rke2-agent SERVER=${aws_instance.server.private_ip} TOKEN+=node:${local.password}
      USER_CONFIG="server: https://$SERVER:9345"
      install_agent
      await $READY_WITHIN node_is_ready
    END
  }
  provisioner "remote-exec" { inline = ["sudo bash install.sh"] }
}
