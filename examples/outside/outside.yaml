apiVersion: platform.refplat.org/v1beta1
kind: ServiceNamespace
metadata:
  name: outside
  labels:
    servicegrant.fn.crossplane.io/team: security
    servicegrant.fn.crossplane.io/product: outside
    servicegrant.fn.crossplane.io/stage: prod
spec:
  allStages: true
  services:
    internet: { entity: world }
    kubernetes: { entity: kube-apiserver }
    cards: { hosts: [api.cards.example] }
    bank: { cidrs: [198.51.100.0/24] }
