resources:
  pet:
    type: acme:random/pet:Pet
outputs:
  name: ${pet.id}
