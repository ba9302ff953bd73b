apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: orders-to-intake
spec:
  target: { team: bravo, product: dispatch, stage: dev, service: intake }
  subject: { team: alpha, product: shop, stage: dev, service: orders }
  capability:
    network:
      ports: [8080]
      http:
        - { method: POST, path: /shipments }
  reason: Checkout books a shipment
