name: random
version: 3.9.0-tfmux.1
providers:
  new: { source: hashicorp/random, version: 3.9.0 }
  old: { source: hashicorp/random, version: 3.1.0 }
resources:
  "random_*": { provider: new }
  random_password_v1: { provider: old, type: random_password }
