apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: storefront
  labels:
    servicegrant.fn.crossplane.io/team: shop
    servicegrant.fn.crossplane.io/product: storefront
    servicegrant.fn.crossplane.io/stage: prod
spec:
  services:
    orders: {}
    coupons: {}
