name: acme
version: 1.0.0
providers:
  tls: { source: hashicorp/tls, version: 3.1.0 }
