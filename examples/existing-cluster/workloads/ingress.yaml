# One ingress gateway for all stages.
apiVersion: v1
kind: Namespace
metadata:
  name: ingress
  labels: { team: platform }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: traefik, namespace: ingress }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: traefik }
  template:
    metadata:
      labels: { app.kubernetes.io/name: traefik }
    spec:
      containers:
        - name: main
          image: registry.example.com/traefik
          ports:
            - { name: websecure, containerPort: 8443 }
            - { name: metrics, containerPort: 9090 }
---
apiVersion: v1
kind: Service
metadata: { name: traefik, namespace: ingress }
spec:
  selector: { app.kubernetes.io/name: traefik }
  ports: [{ port: 443, targetPort: websecure }]
