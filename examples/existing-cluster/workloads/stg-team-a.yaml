apiVersion: v1
kind: Namespace
metadata:
  name: stg-team-a
  labels: { team: team-a, product: search, stage: staging }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: products, namespace: stg-team-a }
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: products }
  template:
    metadata:
      labels: { app.kubernetes.io/name: products }
    spec:
      containers:
        - name: main
          image: registry.example.com/products
          ports:
            - { name: http, containerPort: 8080 }
            - { name: metrics, containerPort: 9090 }
---
apiVersion: v1
kind: Service
metadata: { name: products, namespace: stg-team-a }
spec:
  selector: { app.kubernetes.io/name: products }
  ports: [{ port: 80, targetPort: 8080 }]
