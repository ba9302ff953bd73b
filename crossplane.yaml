# Written by `npm run generate`: edit the source, not this file.
apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: configuration-servicegrant
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: The ServiceGrant API and its Composition, with one platform's conventions.
spec:
  crossplane:
    version: ">=v2.2.1-0"
  dependsOn:
    - apiVersion: pkg.crossplane.io/v1
      kind: Function
      package: registry.example.com/platform/function-servicegrant
      version: ">=v0.2.0"
