# A reference delivers no packet. The connection comes from the gateway.
apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: gateway-to-intake
spec:
  target: { team: bravo, product: dispatch, stage: prod, service: intake }
  subject: { team: platform, product: edge, stage: prod, service: gateway }
  capability:
    network:
      ports: [8080]
  reason: Serves the shop's route
