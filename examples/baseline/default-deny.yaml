# Denies all traffic of tenant pods but DNS, so that only grants and teams' own policies open any.
# Without such a baseline, removing a service's last policy opens it to everyone.
#
# Apply it to each tenant namespace: kubectl apply -n alpha-shop-dev -f default-deny.yaml
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  name: default-deny
spec:
  endpointSelector: {}
  # One empty rule allows nothing and switches default deny on. An empty list would be invalid.
  ingress:
    - {}
  egress:
    - toEndpoints:
        - matchLabels:
            k8s:io.kubernetes.pod.namespace: kube-system
            k8s-app: kube-dns
      toPorts:
        - ports:
            - { port: '53', protocol: UDP }
            - { port: '53', protocol: TCP }
