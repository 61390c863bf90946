resources:
  key:
    type: acme:tls/privateKey:PrivateKey
    properties:
      algorithm: ECDSA
      ecdsaCurve: P256
  authority:
    type: acme:tls/selfSignedCert:SelfSignedCert
    properties:
      keyAlgorithm: ECDSA # tls 3 only
      privateKeyPem: ${key.privateKeyPem}
      isCaCertificate: true
      validityPeriodHours: 87600
      allowedUses: [cert_signing]
      subjects: [{ commonName: Example CA }]
outputs:
  serial: ${authority.id}
