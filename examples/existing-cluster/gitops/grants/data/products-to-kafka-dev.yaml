apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: products-to-kafka-dev
spec:
  target: { team: data, product: kafka, stage: prod, service: kafka }
  subject: { team: team-a, product: search, stage: dev, service: products }
  capability:
    network:
      ports: [9092]
  reason: Builds the development index from product events
