name: aws
version: 1.0.0
providers:
  aws: { source: hashicorp/aws, version: 5.100.0 }
