name: random
version: 3.9.0
providers:
  random:
    source: hashicorp/random
    version: 3.9.0
    adoptedFrom: 3.9.0
resources:
  "*":
    replace: createFirst
