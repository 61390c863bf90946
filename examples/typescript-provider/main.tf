terraform {
  required_providers {
    tickets = { source = "tfmux.local/local/tickets" }
  }
}

variable "api_token" {
  sensitive = true
}

provider "tickets" {
  api_token = var.api_token
}

resource "tickets_queue" "support" {
  name  = "Support"
  email = "support@example.com"

  timeouts {
    create = "30s"
  }
}
