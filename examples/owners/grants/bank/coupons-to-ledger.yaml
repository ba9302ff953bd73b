apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: coupons-to-ledger
spec:
  target: { team: bank, product: ledger, stage: prod, service: api }
  subject: { team: shop, product: storefront, stage: prod, service: coupons }
  capability:
    network:
      ports: [8080]
