terraform {
  required_providers {
    random = {
      source  = "registry.opentofu.org/hashicorp/random"
      version = "3.9.0-tfmux.1"
    }
  }
}

# Served by random 3.9.0.
resource "random_pet" "server" {}

# Served by random 3.1.0.
resource "random_password_v1" "database" {
  length = 20
}

output "server" {
  value = random_pet.server.id
}
