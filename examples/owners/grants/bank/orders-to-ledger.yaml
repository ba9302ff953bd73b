apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: orders-to-ledger
spec:
  target: { team: bank, product: ledger, stage: prod, service: api }
  subject: { team: shop, product: storefront, stage: prod, service: orders }
  capability:
    network:
      ports: [8080]
  reason: Checkout books each sale
