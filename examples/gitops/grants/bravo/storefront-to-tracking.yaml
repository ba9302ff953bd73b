apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: storefront-to-tracking
spec:
  target: { team: bravo, product: dispatch, stage: dev, service: tracking }
  subject: { team: alpha, product: shop, stage: dev, service: storefront }
  capability:
    network:
      ports: [8080]
      http:
        - { method: GET, path: '/shipments/{id}' }
        - { method: GET, path: /maps/** }
  expiresAt: 2099-01-01
  reason: Customers follow their parcels
