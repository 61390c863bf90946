name: demo
version: 1.0.0
providers:
  old: { source: hashicorp/random, version: 3.1.0 }
  new: { source: hashicorp/random, version: 3.9.0 }
  tls: { source: hashicorp/tls, version: 4.3.0 }
resources:
  "random_*": { provider: new }
  random_password: { provider: old }
