apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  name: shop-egress
specs:
  - endpointSelector: {}
    egress:
      - toEndpoints:
          - matchLabels: { k8s:io.kubernetes.pod.namespace: kube-system, k8s-app: kube-dns }
        toPorts:
          - ports: [{ port: '53', protocol: ANY }]
  - endpointSelector:
      matchLabels: { app: cart }
    egress:
      - toEndpoints:
          - matchLabels: { app: orders }
      - toEndpoints:
          - matchLabels: { k8s:io.kubernetes.pod.namespace: bravo-dispatch-dev, app: tracking }
        toPorts:
          - ports: [{ port: '8080', protocol: TCP }]
