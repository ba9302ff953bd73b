apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrantCeiling
metadata:
  name: production
spec:
  appliesTo: { stages: [prod] }
  allowedPorts: [8080, 9092, 50051]
  sameStage: true
