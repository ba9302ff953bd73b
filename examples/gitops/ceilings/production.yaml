apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrantCeiling
metadata:
  name: production
spec:
  appliesTo: { stages: [prod] }
  allowedPorts: [8080, 9090]
  sameStage: true
  requireHttp: true
