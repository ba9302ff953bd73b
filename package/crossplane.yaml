# Written by `npm run generate`: edit the source, not this file.
apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-servicegrant
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Turns a ServiceGrant into both CiliumNetworkPolicy halves, and withdraws them on expiry.
spec:
  crossplane:
    version: ">=v2.0.0-0"
  capabilities:
    - composition
