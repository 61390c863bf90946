name: acme
version: 1.0.0
providers:
  random: { source: hashicorp/random, version: 3.9.0 }
