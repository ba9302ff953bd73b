apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: frontend-to-products
spec:
  target: { team: team-a, product: search, stage: prod, service: products }
  subject: { team: shop, product: storefront, stage: prod, service: frontend }
  capability:
    network:
      ports: [8080]
      http:
        - { method: GET, path: /products/** }
  reason: The shop shows the product pages
