name: tls-patch
runtime: yaml
description: Upgrades tls from 3.1.0 to 4.3.0 and keeps the certificate authority
