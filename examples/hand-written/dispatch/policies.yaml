apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  name: tracking
  namespace: bravo-dispatch-dev
spec:
  endpointSelector:
    matchLabels: { app: tracking }
  ingress:
    - fromEndpoints:
        - matchLabels: { io.kubernetes.pod.namespace: alpha-shop-dev }
      toPorts:
        - ports: [{ port: '8080', protocol: TCP }]
          rules:
            http:
              - { method: GET, path: /estimates }
              - { method: GET, path: '/depots/[^/]+' }
              - { method: DELETE, path: '/holds/[0-9]+' }
  egress:
    - toEndpoints:
        - matchLabels: { io.kubernetes.pod.namespace: charlie-billing-dev, app: metering }
      toPorts:
        - ports: [{ port: '8125', protocol: UDP }]
