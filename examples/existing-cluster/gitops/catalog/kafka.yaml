apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: kafka
  labels:
    servicegrant.fn.crossplane.io/team: data
    servicegrant.fn.crossplane.io/product: kafka
    servicegrant.fn.crossplane.io/stage: prod
spec:
  allStages: true
  services:
    kafka: { podLabels: { app.kubernetes.io/name: kafka } }
