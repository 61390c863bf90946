name: acme
version: 2.0.0
providers:
  tls: { source: hashicorp/tls, version: 4.3.0 }
  patch: { import: ./patch.ts }
resources:
  tls_self_signed_cert: { provider: patch, upgradeUpdate: allow }
