apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: settlement-to-orders
spec:
  target: { team: shop, product: storefront, stage: prod, service: orders }
  subject: { team: payments, product: cards, stage: prod, service: settlement }
  capability:
    network:
      ports: [8080]
      http:
        - { method: GET, path: /orders }
        - { method: GET, path: '/orders/{id}' }
  expiresAt: '2040-06-30'
  reason: The nightly settlement reads orders, until it moves to Kafka
