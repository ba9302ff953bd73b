apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: monitoring
  labels:
    servicegrant.fn.crossplane.io/team: platform
    servicegrant.fn.crossplane.io/product: monitoring
    servicegrant.fn.crossplane.io/stage: prod
spec:
  allStages: true
  services:
    opentelemetry-collector: { podLabels: { app.kubernetes.io/name: opentelemetry-collector } }
    prometheus: { podLabels: { app.kubernetes.io/name: prometheus } }
