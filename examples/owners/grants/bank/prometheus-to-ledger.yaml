apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: prometheus-to-ledger
spec:
  target: { team: bank, product: ledger, stage: prod, service: any }
  subject: { team: sre, product: monitoring, stage: prod, service: prometheus }
  capability:
    network:
      ports: [9090]
