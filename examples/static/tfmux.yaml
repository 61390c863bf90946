name: aws
version: 1.0.0
providers:
  sdk: { plugin: aws }
  aws_6: { plugin: aws, version: 6.80.0 }
resources:
  "aws:ec2/eip:Eip": { provider: aws_6 }
