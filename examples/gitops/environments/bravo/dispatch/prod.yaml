apiVersion: platform.refplat.org/v1beta1
kind: XEnvironment
metadata:
  name: bravo-dispatch-prod
spec:
  team: bravo
  product: dispatch
  stage: prod
  services:
    intake: {}
    tracking: {}
