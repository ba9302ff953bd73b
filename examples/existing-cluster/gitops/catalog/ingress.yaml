apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: ingress
  labels:
    servicegrant.fn.crossplane.io/team: platform
    servicegrant.fn.crossplane.io/product: ingress
    servicegrant.fn.crossplane.io/stage: prod
spec:
  allStages: true
  services:
    traefik: { podLabels: { app.kubernetes.io/name: traefik } }
