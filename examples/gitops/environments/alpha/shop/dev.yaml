apiVersion: platform.refplat.org/v1beta1
kind: XEnvironment
metadata:
  name: alpha-shop-dev
spec:
  team: alpha
  product: shop
  stage: dev
  services:
    orders: {}
    cart: {}
    storefront: {}
  dependencies:
    - { team: bravo, product: dispatch, stage: dev, service: intake }
    - { team: bravo, product: dispatch, stage: dev, service: tracking }
    - { team: charlie, product: billing, stage: dev, service: invoices }
