apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: payment-worker-to-kafka
spec:
  target: { team: data, product: kafka, stage: prod, service: kafka }
  subject: { team: payments, product: cards, stage: prod, service: payment-worker }
  capability:
    network:
      ports: [9092]
  reason: Captures a payment when its order ships
