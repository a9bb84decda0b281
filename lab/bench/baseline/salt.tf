variable "salt_version" { type = string }
variable "salt_fingerprint" { type = string }

locals {
  salt = <<-END
    VERSION=${var.salt_version} KEY_FINGERPRINT=${var.salt_fingerprint}
    REPOSITORY_URL=http://mirror.lab/salt/saltproject-deb KEY_URL=http://mirror.lab/salt/key.asc
  END
}
