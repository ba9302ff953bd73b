apiVersion: platform.refplat.org/v1beta1
kind: XEnvironment
metadata:
  name: charlie-billing-prod
spec:
  team: charlie
  product: billing
  stage: prod
  tier: pci
  services:
    invoices: {}
    metering: {}
