# Fire and forget: user data installs the minion, and apply ends once the machines are running.

variable "master" { type = object({ subnet = string, group = string, privateIp = string }) }

resource "aws_instance" "minion" {
  count                       = var.nodes
  ami                         = data.aws_ami.ubuntu.id
  instance_type               = "t3.large"
  subnet_id                   = var.master.subnet
  vpc_security_group_ids      = [var.master.group]
  associate_public_ip_address = true
  user_data_base64 = base64gzip("#cloud-config\n${jsonencode({
    hostname = format("minion%02d", count.index), users = local.users
    runcmd = [["bash", "-c", <<-END
      ${local.step.install_minion}
      ${local.salt}
      PACKAGE=salt-minion CONFIG=$'master: ${var.master.privateIp}\nacceptance_wait_time: 0.5\n'
      install_minion
    END
    ]]
  })}")
}
