# Team a puts the stage first, and uses both label keys.
apiVersion: v1
kind: Namespace
metadata:
  name: prod-team-a
  labels: { team: team-a, product: search, stage: prod }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: products, namespace: prod-team-a }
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
metadata: { name: products, namespace: prod-team-a }
spec:
  selector: { app.kubernetes.io/name: products }
  ports: [{ port: 80, targetPort: 8080 }]
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: { name: ranking, namespace: prod-team-a }
spec:
  strategy: { canary: {} }
  selector:
    matchLabels: { app: ranking }
  template:
    metadata:
      labels: { app: ranking }
    spec:
      containers:
        - name: main
          image: registry.example.com/ranking
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9090 }
---
apiVersion: v1
kind: Service
metadata: { name: ranking, namespace: prod-team-a }
spec:
  selector: { app: ranking }
  ports: [{ port: 9000, targetPort: grpc }]
