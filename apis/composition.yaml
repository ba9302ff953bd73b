# Written by `npm run generate`: edit the source, not this file.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: servicegrants.platform.refplat.org
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  compositeTypeRef:
    apiVersion: platform.refplat.org/v1beta1
    kind: ServiceGrant
  mode: Pipeline
  pipeline:
    - step: servicegrant
      functionRef:
        name: platform-function-servicegrant
      requirements:
        requiredResources:
          - requirementName: servicegrant-all-ceilings
            apiVersion: platform.refplat.org/v1beta1
            kind: ServiceGrantCeiling
      input:
        apiVersion: servicegrant.fn.crossplane.io/v1beta1
        kind: Settings
        apiGroup: platform.refplat.org
        namespace: "{team}-{product}-{stage}"
        serviceLabel: app
