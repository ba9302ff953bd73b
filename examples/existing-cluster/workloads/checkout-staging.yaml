apiVersion: v1
kind: Namespace
metadata:
  name: checkout-staging
  labels: { team: shop, product: storefront, stage: staging }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: frontend, namespace: checkout-staging }
spec:
  selector:
    matchLabels: { app: frontend, version: v1 }
  template:
    metadata:
      labels: { app: frontend, version: v1 }
    spec:
      containers:
        - name: main
          image: registry.example.com/frontend
          ports:
            - { name: http, containerPort: 8080 }
            - { name: metrics, containerPort: 9090 }
---
apiVersion: v1
kind: Service
metadata: { name: frontend, namespace: checkout-staging }
spec:
  selector: { app: frontend }
  ports: [{ port: 80, targetPort: 8080 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: orders, namespace: checkout-staging }
spec:
  selector:
    matchLabels: { app: orders }
  template:
    metadata:
      labels: { app: orders }
    spec:
      containers:
        - name: main
          image: registry.example.com/orders
          ports:
            - { name: http, containerPort: 8080 }
            - { name: metrics, containerPort: 9090 }
---
apiVersion: v1
kind: Service
metadata: { name: orders, namespace: checkout-staging }
spec:
  selector: { app: orders }
  ports: [{ port: 80, targetPort: http }]
