apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: frontend-to-products-staging
spec:
  target: { team: team-a, product: search, stage: staging, service: products }
  subject: { team: shop, product: storefront, stage: staging, service: frontend }
  capability:
    network:
      ports: [8080]
  reason: The shop tests against the staging index
