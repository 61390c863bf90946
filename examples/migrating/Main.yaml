resources:
  server:
    type: random:index/pet:Pet
    properties:
      length: 3
  login:
    type: random:index/password:Password
    properties:
      length: 20
      keepers:
        server: ${server.id}
outputs:
  server: ${server.id}
  password: ${login.result}
