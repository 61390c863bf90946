# In the style of modules written for AWS 6.
terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 6.28"
    }
  }
}

variable "name" {
  type = string
}

variable "region" {
  type    = string
  default = null
}

data "aws_region" "current" {
  region = var.region
}

resource "aws_sns_topic" "this" {
  region = var.region
  name   = "${var.name}-${data.aws_region.current.region}"
}
