apiVersion: platform.refplat.org/v1beta1
kind: ServiceGrantCeiling
metadata:
  name: stop-alpha
spec:
  deniedTeams: [alpha]
