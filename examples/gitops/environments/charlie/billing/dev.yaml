apiVersion: platform.refplat.org/v1beta1
kind: XEnvironment
metadata:
  name: charlie-billing-dev
spec:
  team: charlie
  product: billing
  stage: dev
  services:
    invoices: {}
    metering: {}
