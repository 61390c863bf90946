resources:
  password:
    type: demo:random/password:Password
    properties:
      length: 20
      special: false
  pet:
    type: demo:random/pet:Pet
  key:
    type: demo:tls/privateKey:PrivateKey
    properties:
      algorithm: ED25519
outputs:
  password: ${password.result}
  pet: ${pet.id}
  fingerprint: ${key.publicKeyFingerprintSha256}
