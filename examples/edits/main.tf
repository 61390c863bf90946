resource "random_id" "suffix" {
  byte_length = 8
}

# A new keeper would replace the password.
resource "random_password" "database" {
  length  = 20
  keepers = { suffix = random_id.suffix.b64 }
}

# Release 3 has no b64, so this would become "none" without an error.
output "suffix" {
  value = lookup(random_id.suffix, "b64", "none")
}
