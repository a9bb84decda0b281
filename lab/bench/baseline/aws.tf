terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
    tls = { source = "registry.terraform.io/hashicorp/tls" }
  }
}

provider "aws" { region = "us-east-1" }

data "aws_ami" "ubuntu" {
  owners      = ["099720109477"]
  most_recent = true
  name_regex  = "ubuntu-noble-24.04-amd64-server"
}
