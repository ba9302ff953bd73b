# Their traffic needs no grants: see examples/baseline.
apiVersion: v1
kind: Namespace
metadata:
  name: monitoring
  labels: { team: platform }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: prometheus, namespace: monitoring }
spec:
  serviceName: prometheus
  selector:
    matchLabels: { app.kubernetes.io/name: prometheus }
  template:
    metadata:
      labels: { app.kubernetes.io/name: prometheus }
    spec:
      containers:
        - name: main
          image: registry.example.com/prometheus
          ports:
            - { name: web, containerPort: 9090 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: collector, namespace: monitoring }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: opentelemetry-collector }
  template:
    metadata:
      labels: { app.kubernetes.io/name: opentelemetry-collector }
    spec:
      containers:
        - name: main
          image: registry.example.com/collector
          ports:
            - { name: otlp, containerPort: 4317 }
            - { name: otlp-http, containerPort: 4318 }
            - { name: metrics, containerPort: 9090 }
