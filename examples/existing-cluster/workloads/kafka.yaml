# One Kafka for all stages.
apiVersion: v1
kind: Namespace
metadata:
  name: kafka
  labels: { team: data }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: kafka, namespace: kafka }
spec:
  serviceName: kafka
  selector:
    matchLabels: { app.kubernetes.io/name: kafka }
  template:
    metadata:
      labels: { app.kubernetes.io/name: kafka }
    spec:
      containers:
        - name: main
          image: registry.example.com/kafka
          ports:
            - { name: clients, containerPort: 9092 }
            - { name: metrics, containerPort: 9090 }
---
apiVersion: v1
kind: Service
metadata: { name: kafka, namespace: kafka }
spec:
  selector: { app.kubernetes.io/name: kafka }
  ports: [{ port: 9092, targetPort: clients }]
