resources:
  vpc:
    type: aws:Vpc
    properties:
      cidrBlock: 10.0.0.0/16
      tags: { Name: upgrade }
  subnet:
    type: aws:Subnet
    properties:
      vpcId: ${vpc.id}
      cidrBlock: 10.0.1.0/24
  gateway:
    type: aws:InternetGateway
    properties:
      vpcId: ${vpc.id}
  routes:
    type: aws:RouteTable
    properties:
      vpcId: ${vpc.id}
      routes:
        - { cidrBlock: 0.0.0.0/0, gatewayId: "${gateway.id}" }
  firewall:
    type: aws:SecurityGroup
    properties:
      vpcId: ${vpc.id}
      ingresses:
        - { protocol: tcp, fromPort: 443, toPort: 443, cidrBlocks: [10.0.0.0/8], description: HTTPS }
        - { protocol: tcp, fromPort: 22, toPort: 22, cidrBlocks: [10.0.1.0/24] }
      egresses:
        - { protocol: "-1", fromPort: 0, toPort: 0, cidrBlocks: [0.0.0.0/0] }
  address:
    type: aws:Eip
    properties:
      domain: vpc
  template:
    type: aws:LaunchTemplate
    properties:
      imageId: ami-12c6146b
      instanceType: t3.micro
      blockDeviceMappings:
        - { deviceName: /dev/sdf, ebs: { volumeSize: 20 } }
  server:
    type: aws:Instance
    properties:
      ami: ami-12c6146b
      instanceType: t3.micro
      subnetId: ${subnet.id}
      vpcSecurityGroupIds: ["${firewall.id}"]
      userData: "#!/bin/sh\necho ready\n"
  logs:
    type: aws:CloudwatchLogGroup
    properties:
      retentionInDays: 7
  role:
    type: aws:IamRole
    properties:
      assumeRolePolicy:
        fn::toJSON:
          Version: "2012-10-17"
          Statement:
            - { Effect: Allow, Action: sts:AssumeRole, Principal: { Service: vpc-flow-logs.amazonaws.com } }
  policy:
    type: aws:IamRolePolicy
    properties:
      role: ${role.id}
      policy:
        fn::toJSON:
          Version: "2012-10-17"
          Statement:
            - { Effect: Allow, Action: "logs:*", Resource: "${logs.arn}" }
  flows:
    type: aws:FlowLog
    properties:
      vpcId: ${vpc.id}
      trafficType: ALL
      logDestination: ${logs.arn}
      iamRoleArn: ${role.arn}
  bucket:
    type: aws:S3Bucket
    properties:
      bucketPrefix: upgrade-
  versioning:
    type: aws:S3BucketVersioning
    properties:
      bucket: ${bucket.id}
      versioningConfiguration: { status: Enabled }
  table:
    type: aws:DynamodbTable
    properties:
      billingMode: PAY_PER_REQUEST
      hashKey: id
      attributes:
        - { name: id, type: S }
  topic:
    type: aws:SnsTopic
  repository:
    type: aws:EcrRepository
  key:
    type: aws:KmsKey
    properties:
      description: upgrade
      deletionWindowInDays: 7
  password:
    type: aws:SsmParameter
    properties:
      type: SecureString
      value:
        fn::secret: not-a-real-password
outputs:
  server: ${server.id}
  passwordVersion: ${password.version}
