apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: xenvironments.platform.refplat.org
spec:
  compositeTypeRef:
    apiVersion: platform.refplat.org/v1beta1
    kind: XEnvironment
  mode: Pipeline
  pipeline:
    # The platform's own steps go here. This one composes nothing, and sets DependenciesGranted.
    - step: dependencies
      functionRef:
        name: platform-function-servicegrant
      input:
        apiVersion: servicegrant.fn.crossplane.io/v1beta1
        kind: Settings
        environments:
          kind: XEnvironment
