# Replaces rancher.tf's provisioners while a state is made without hosts. State keeps no trace of a provisioner.

resource "aws_instance" "server" {
  provisioner "local-exec" { command = "true" }
}

resource "aws_instance" "agent" {
  provisioner "local-exec" { command = "true" }
}
