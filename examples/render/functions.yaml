# The Development runtime calls a server that is running already: start one with `npm start`.
# v1beta1, because every CLI reads it, back to `crossplane beta render`.
apiVersion: pkg.crossplane.io/v1beta1
kind: Function
metadata:
  name: platform-function-servicegrant
  annotations:
    render.crossplane.io/runtime: Development
    render.crossplane.io/runtime-development-target: localhost:9443
spec:
  package: registry.example.com/platform/function-servicegrant:v0.2.0
