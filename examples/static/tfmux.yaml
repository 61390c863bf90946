name: aws
version: 1.0.0
providers:
  sdk: { plugin: aws }
  aws_6: { plugin: aws, version: 6.80.0 }
resources:
  aws_eip: { provider: aws_6 }
