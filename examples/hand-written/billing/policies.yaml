apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  name: metering
  namespace: charlie-billing-dev
spec:
  endpointSelector:
    matchLabels: { app: metering }
  ingress:
    - fromEndpoints:
        - matchLabels:
            io.cilium.k8s.namespace.labels.kubernetes.io/metadata.name: bravo-dispatch-dev
          matchExpressions:
            - { key: app, operator: In, values: [tracking] }
      toPorts:
        - ports: [{ port: '8125' }]
