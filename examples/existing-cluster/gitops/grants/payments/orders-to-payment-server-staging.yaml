apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: orders-to-payment-server-staging
spec:
  target: { team: payments, product: cards, stage: staging, service: payment-server }
  subject: { team: shop, product: storefront, stage: staging, service: orders }
  capability:
    network:
      ports: [8080]
      http:
        - { method: POST, path: /charges }
        - { method: GET, path: '/charges/{id}' }
        - { method: POST, path: /refunds }
  expiresAt: '2040-03-01'
  reason: Checkout charges a test card, and tries out refunds
