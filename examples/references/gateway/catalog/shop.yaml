apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: shop
  labels:
    servicegrant.fn.crossplane.io/team: alpha
    servicegrant.fn.crossplane.io/product: shop
    servicegrant.fn.crossplane.io/stage: prod
spec:
  services:
    routes: { allPods: true }
