apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: traefik-to-frontend
spec:
  target: { team: shop, product: storefront, stage: prod, service: frontend }
  subject: { team: platform, product: ingress, stage: prod, service: traefik }
  capability:
    network:
      ports: [8080]
  reason: The public site
