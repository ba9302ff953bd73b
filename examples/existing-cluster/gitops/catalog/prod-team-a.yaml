apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: prod-team-a
  labels:
    servicegrant.fn.crossplane.io/team: team-a
    servicegrant.fn.crossplane.io/product: search
    servicegrant.fn.crossplane.io/stage: prod
spec:
  services:
    products: { podLabels: { app.kubernetes.io/name: products } }
    ranking: {}
