apiVersion: platform.refplat.org/v1beta1
kind: XEnvironment
metadata:
  name: alpha-shop-prod
spec:
  team: alpha
  product: shop
  stage: prod
  services:
    orders: {}
    cart: {}
    storefront: {}
  dependencies:
    - { team: bravo, product: dispatch, stage: prod, service: intake }
