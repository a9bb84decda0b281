# Makes minions.tf wait on each machine until its minion is installed and running.

resource "aws_instance" "minion" {
  connection {
    host        = self.public_ip
    user        = "deploy"
    private_key = local.login
  }
  provisioner "remote-exec" { inline = [local.await_cloud_init] }
}
