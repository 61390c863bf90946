name: aws-upgrade
runtime: yaml
description: A stack moves from release 5 of the AWS provider to release 6, and nothing is written to AWS
