apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: ledger
  labels:
    servicegrant.fn.crossplane.io/team: bank
    servicegrant.fn.crossplane.io/product: ledger
    servicegrant.fn.crossplane.io/stage: prod
spec:
  services:
    api: {}
    any: { allPods: true }
