apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: orders-to-invoices
spec:
  target: { team: charlie, product: billing, stage: dev, service: invoices }
  subject: { team: alpha, product: shop, stage: dev, service: orders }
  capability:
    network:
      ports: [9090]
      # A gRPC call is a POST to /package.Service/Method.
      http:
        - { method: POST, path: /billing.v1.Invoices/Create }
  reason: Every order gets an invoice
