apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: payments-prod
  labels:
    servicegrant.fn.crossplane.io/team: payments
    servicegrant.fn.crossplane.io/product: cards
    servicegrant.fn.crossplane.io/stage: prod
spec:
  services:
    payment-server: { podLabels: { app.kubernetes.io/name: payment, app.kubernetes.io/component: server } }
    payment-worker: { podLabels: { app.kubernetes.io/name: payment, app.kubernetes.io/component: worker } }
    settlement: { podLabels: { app.kubernetes.io/name: settlement } }
