apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: traefik-to-frontend-staging
spec:
  target: { team: shop, product: storefront, stage: staging, service: frontend }
  subject: { team: platform, product: ingress, stage: prod, service: traefik }
  capability:
    network:
      ports: [8080]
  reason: The preview site
