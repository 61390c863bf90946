provider "aws" {
  region                      = "us-east-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

module "legacy" {
  source  = "./legacy"
  servers = ["a", "b"]
}

output "addresses" {
  value = module.legacy.addresses
}
