# With no input, the function judges the grant by itself and the clock.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: servicegrants.platform.refplat.org
spec:
  compositeTypeRef:
    apiVersion: platform.refplat.org/v1beta1
    kind: ServiceGrant
  mode: Pipeline
  pipeline:
    - step: servicegrant
      functionRef:
        name: platform-function-servicegrant
