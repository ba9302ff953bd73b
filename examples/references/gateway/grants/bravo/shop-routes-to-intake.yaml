apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: shop-routes-to-intake
spec:
  target: { team: bravo, product: dispatch, stage: prod, service: intake }
  subject: { team: alpha, product: shop, stage: prod, service: routes }
  capability:
    references:
      from: [{ group: gateway.networking.k8s.io, kind: HTTPRoute }]
      to: [{ group: '', kind: Service, name: intake }]
  reason: The shop publishes parcel tracking under its own host name
