resources:
  critical:
    type: pulumi:providers:acme
    properties:
      tfmuxAlias: highAvailability
      fleet:
        placement: { tier: gold }
  sandbox:
    type: pulumi:providers:acme
    properties:
      tfmuxAlias: sandbox

  reports:
    type: acme:fleet:Job
  payments:
    type: acme:fleet:Job
    options: { provider: "${critical}" }
  experiment:
    type: acme:fleet:Job
    options: { provider: "${sandbox}" }

outputs:
  reports: ${reports.placed}
  payments: ${payments.placed}
  experiment: ${experiment.placed}
