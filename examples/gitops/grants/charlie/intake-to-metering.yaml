apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrant
metadata:
  name: intake-to-metering
spec:
  target: { team: charlie, product: billing, stage: dev, service: metering }
  subject: { team: bravo, product: dispatch, stage: dev, service: intake }
  capability:
    network:
      ports: [8125]
      protocol: UDP
  reason: Shipments are counted for charge-back
