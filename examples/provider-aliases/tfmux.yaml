name: acme
version: 1.0.0
providers:
  fleet:
    import: ./fleet.ts
    policy: Merge # the program adds to `placement`, and does not replace it
    config:
      region: north
      placement: { tier: standard, clusters: [main] }
aliases:
  highAvailability:
    policy: MergeObjectsAppendArrays
    config:
      fleet:
        placement: { clusters: [standby] }
  sandbox: # Replace, the default
    config:
      fleet:
        region: south
        placement: { clusters: [scratch] }
