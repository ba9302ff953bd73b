apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: cards
  labels:
    servicegrant.fn.crossplane.io/team: payments
    servicegrant.fn.crossplane.io/product: cards
    servicegrant.fn.crossplane.io/stage: prod
spec:
  tier: pci
  services:
    api: {}
  approvals:
    - subject: bank/ledger/prod/api
      target: payments/cards/prod/api
      ports: [8443]
      until: 2040-06-30
      because: Review 14
