# What grants need in a crossplane-system under default deny. Without these, nothing is withdrawn on time.
# Crossplane's own traffic (the API server, its webhook, registries) needs a policy of yours.
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  name: function-servicegrant
  namespace: crossplane-system
spec:
  description: Only Crossplane calls the function, which calls nobody.
  endpointSelector:
    matchLabels:
      app.kubernetes.io/name: function-servicegrant
  ingress:
    - fromEndpoints:
        - matchLabels:
            app: crossplane
      toPorts:
        - ports:
            - { port: '9443', protocol: TCP }
    # The kubelet's probes.
    - fromEntities: [host]
      toPorts:
        - ports:
            - { port: '8080', protocol: TCP }
    # Name your own Prometheus here.
    - fromEndpoints:
        - matchLabels:
            k8s:io.kubernetes.pod.namespace: monitoring
            app.kubernetes.io/name: prometheus
      toPorts:
        - ports:
            - { port: '8080', protocol: TCP }
  # One empty rule allows nothing and switches default deny on.
  egress:
    - {}
---
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  name: crossplane-to-function-servicegrant
  namespace: crossplane-system
spec:
  description: Crossplane finds the function's pods by DNS, and calls them.
  endpointSelector:
    matchLabels:
      app: crossplane
  # Where there is no default deny yet, this must not cut Crossplane off from the API server.
  enableDefaultDeny:
    egress: false
  egress:
    - toEndpoints:
        - matchLabels:
            app.kubernetes.io/name: function-servicegrant
      toPorts:
        - ports:
            - { port: '9443', protocol: TCP }
    - toEndpoints:
        - matchLabels:
            k8s:io.kubernetes.pod.namespace: kube-system
            k8s-app: kube-dns
      toPorts:
        - ports:
            - { port: '53', protocol: UDP }
            - { port: '53', protocol: TCP }
---
apiVersion: cilium.io/v2
kind: CiliumNetworkPolicy
metadata:
  name: sweep-to-api-server
  namespace: crossplane-system
spec:
  description: The sweep lists and deletes expired grants.
  endpointSelector:
    matchLabels:
      k8s:io.cilium.k8s.policy.serviceaccount: servicegrant-sweep
  egress:
    - toEntities: [kube-apiserver]
