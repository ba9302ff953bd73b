apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: parcels
  namespace: shop
spec:
  parentRefs: [{ name: public, namespace: edge }]
  hostnames: [shop.example.com]
  rules:
    - matches: [{ path: { type: PathPrefix, value: /parcels } }]
      backendRefs: [{ name: intake, namespace: shipping, port: 80 }]
