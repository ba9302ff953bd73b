apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: shipping
  labels:
    servicegrant.fn.crossplane.io/team: bravo
    servicegrant.fn.crossplane.io/product: dispatch
    servicegrant.fn.crossplane.io/stage: prod
spec:
  services:
    intake: {}
