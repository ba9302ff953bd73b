apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: orders-to-kafka
spec:
  target: { team: data, product: kafka, stage: prod, service: kafka }
  subject: { team: shop, product: storefront, stage: prod, service: orders }
  capability:
    network:
      ports: [9092]
  reason: Publishes order events
