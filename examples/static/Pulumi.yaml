name: static
runtime: yaml
resources:
  address:
    type: aws:ec2:Eip
    properties: { domain: vpc }
    options: { version: 7.1.0 }
  logs:
    type: aws:s3:Bucket
    options: { version: 7.1.0 }
