apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: frontend-to-ranking
spec:
  target: { team: team-a, product: search, stage: prod, service: ranking }
  subject: { team: shop, product: storefront, stage: prod, service: frontend }
  capability:
    network:
      ports: [50051]
      http:
        - { method: POST, path: /search.v1.Ranking/Rank }
  expiresAt: '2040-01-15'
  reason: A trial of ranked search results
