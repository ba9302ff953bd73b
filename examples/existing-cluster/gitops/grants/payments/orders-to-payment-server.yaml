apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: orders-to-payment-server
spec:
  target: { team: payments, product: cards, stage: prod, service: payment-server }
  subject: { team: shop, product: storefront, stage: prod, service: orders }
  capability:
    network:
      ports: [8080]
      http:
        - { method: POST, path: /charges }
        - { method: GET, path: '/charges/{id}' }
  reason: Checkout charges the card
