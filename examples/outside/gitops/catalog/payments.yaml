apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: payments
  labels:
    servicegrant.fn.crossplane.io/team: payments
    servicegrant.fn.crossplane.io/product: cards
    servicegrant.fn.crossplane.io/stage: prod
spec:
  services:
    api: {}
