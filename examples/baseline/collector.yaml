# Lets every pod send OTLP to the OpenTelemetry Collector, and to nothing else.
# Change the namespace and the label to yours.
apiVersion: cilium.io/v2
kind: CiliumClusterwideNetworkPolicy
metadata:
  name: baseline-collector
specs:
  - endpointSelector:
      matchExpressions:
        - { key: 'k8s:io.kubernetes.pod.namespace', operator: Exists }
    # It only adds an allow: without this line, it would cut every other call of every pod.
    enableDefaultDeny: { egress: false }
    egress:
      - toEndpoints:
          - matchLabels:
              k8s:io.kubernetes.pod.namespace: monitoring
              app.kubernetes.io/name: opentelemetry-collector
        toPorts:
          - ports:
              - { port: '4317', protocol: TCP }
              - { port: '4318', protocol: TCP }
  - endpointSelector:
      matchLabels:
        k8s:io.kubernetes.pod.namespace: monitoring
        app.kubernetes.io/name: opentelemetry-collector
    enableDefaultDeny: { ingress: false }
    ingress:
      - fromEndpoints:
          - matchExpressions:
              - { key: 'k8s:io.kubernetes.pod.namespace', operator: Exists }
        toPorts:
          - ports:
              - { port: '4317', protocol: TCP }
              - { port: '4318', protocol: TCP }
