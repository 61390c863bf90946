# In the style of modules written for AWS 5.
terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 5.0, < 6.0"
    }
  }
}

variable "servers" {
  type = set(string)
}

variable "cpu_core_count" {
  type    = number
  default = null
}

data "aws_region" "current" {}

resource "aws_instance" "server" {
  for_each       = var.servers
  ami            = "ami-12c6146b"
  instance_type  = "t3.micro"
  cpu_core_count = var.cpu_core_count
  tags           = { Name = "${each.key}-${data.aws_region.current.name}" }
}

resource "aws_eip" "server" {
  for_each = var.servers
  vpc      = true
}

moved {
  from = aws_eip.this
  to   = aws_eip.server
}

output "addresses" {
  value = { for name, address in aws_eip.server : name => address.public_ip }
}
