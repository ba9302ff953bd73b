apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: db-operator
  labels:
    servicegrant.fn.crossplane.io/team: platform
    servicegrant.fn.crossplane.io/product: databases
    servicegrant.fn.crossplane.io/stage: prod
spec:
  services:
    operator: {}
