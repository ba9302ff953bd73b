apiVersion: platform.refplat.org/v1beta1
kind: XEnvironment
metadata:
  name: bravo-dispatch-dev
spec:
  team: bravo
  product: dispatch
  stage: dev
  services:
    intake: {}
    tracking: {}
  dependencies:
    - { team: charlie, product: billing, stage: dev, service: metering }
