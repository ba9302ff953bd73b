apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: store
  labels:
    servicegrant.fn.crossplane.io/team: shop
    servicegrant.fn.crossplane.io/product: store
    servicegrant.fn.crossplane.io/stage: prod
spec:
  services:
    web: {}
    db: {}
