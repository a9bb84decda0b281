# The existing master that every contender's minions join. It is not timed.

resource "aws_instance" "master" {
  ami                         = data.aws_ami.ubuntu.id
  instance_type               = "t3.large"
  subnet_id                   = aws_subnet.public.id
  vpc_security_group_ids      = [aws_security_group.machines.id]
  associate_public_ip_address = true
  user_data                   = "#cloud-config\n${jsonencode({ hostname = "saltmaster", users = local.users })}"

  connection {
    host        = self.public_ip
    user        = "deploy"
    private_key = local.login
  }
  provisioner "file" {
    destination = "install.sh"
    content     = "${local.step.fetch_salt}${local.step.install_salt}${local.salt}PACKAGE=salt-master\nfetch_salt\ninstall_salt"
  }
  provisioner "remote-exec" { inline = ["sudo bash install.sh"] }
}

output "master" {
  sensitive = true
  value = {
    vpc       = aws_vpc.main.id, subnet = aws_subnet.public.id, group = aws_security_group.machines.id
    privateIp = aws_instance.master.private_ip, publicIp = aws_instance.master.public_ip, privateKey = local.login
  }
}
