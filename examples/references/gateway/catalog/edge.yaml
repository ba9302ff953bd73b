apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: edge
  labels:
    servicegrant.fn.crossplane.io/team: platform
    servicegrant.fn.crossplane.io/product: edge
    servicegrant.fn.crossplane.io/stage: prod
spec:
  services:
    gateway: { entity: ingress }
