apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: stg-team-a
  labels:
    servicegrant.fn.crossplane.io/team: team-a
    servicegrant.fn.crossplane.io/product: search
    servicegrant.fn.crossplane.io/stage: staging
spec:
  services:
    products: { podLabels: { app.kubernetes.io/name: products } }
