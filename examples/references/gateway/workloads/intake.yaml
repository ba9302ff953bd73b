apiVersion: v1
kind: Service
metadata:
  name: intake
  namespace: shipping
spec:
  selector: { app: intake }
  ports: [{ port: 80, targetPort: 8080 }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: intake
  namespace: shipping
spec:
  selector: { matchLabels: { app: intake } }
  template:
    metadata: { labels: { app: intake } }
    spec:
      containers:
        - { name: intake, image: registry.example.com/bravo/intake, ports: [{ containerPort: 8080 }] }
