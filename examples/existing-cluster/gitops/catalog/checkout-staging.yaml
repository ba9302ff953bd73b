apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: checkout-staging
  labels:
    servicegrant.fn.crossplane.io/team: shop
    servicegrant.fn.crossplane.io/product: storefront
    servicegrant.fn.crossplane.io/stage: staging
spec:
  services:
    frontend: {}
    orders: {}
