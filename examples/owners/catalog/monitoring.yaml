apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: monitoring
  labels:
    servicegrant.fn.crossplane.io/team: sre
    servicegrant.fn.crossplane.io/product: monitoring
    servicegrant.fn.crossplane.io/stage: prod
spec:
  services:
    prometheus: {}
