# With Settings as input, the function also looks up the ceilings.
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
      input:
        apiVersion: servicegrant.fn.crossplane.io/v1beta1
        kind: Settings
