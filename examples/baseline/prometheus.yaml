# Lets Prometheus fetch /metrics from port 9090 of every pod, and nothing else.
# Change the namespace, the label and the port to yours.
apiVersion: cilium.io/v2
kind: CiliumClusterwideNetworkPolicy
metadata:
  name: baseline-prometheus
specs:
  - endpointSelector:
      matchExpressions:
        - { key: 'k8s:io.kubernetes.pod.namespace', operator: Exists }
    # It only adds an allow: a pod that is open today stays open.
    enableDefaultDeny: { ingress: false }
    ingress:
      - fromEndpoints:
          - matchLabels:
              k8s:io.kubernetes.pod.namespace: monitoring
              app.kubernetes.io/name: prometheus
        toPorts:
          - ports: [{ port: '9090', protocol: TCP }]
            # Cilium adds allows up. Without a route here, a grant to Prometheus could not narrow this port.
            rules:
              http: [{ method: GET, path: '/metrics(?:\?.*)?' }]
  - endpointSelector:
      matchLabels:
        k8s:io.kubernetes.pod.namespace: monitoring
        app.kubernetes.io/name: prometheus
    enableDefaultDeny: { egress: false }
    egress:
      - toEndpoints:
          - matchExpressions:
              - { key: 'k8s:io.kubernetes.pod.namespace', operator: Exists }
        toPorts:
          - ports: [{ port: '9090', protocol: TCP }]
