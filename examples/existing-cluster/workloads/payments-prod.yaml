# Team payments uses a Helm chart, whose server and worker share a name label.
apiVersion: v1
kind: Namespace
metadata:
  name: payments-prod
  labels: { team: payments, product: cards, stage: prod }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: payment-server, namespace: payments-prod }
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: payment
      app.kubernetes.io/component: server
  template:
    metadata:
      labels:
        app.kubernetes.io/name: payment
        app.kubernetes.io/component: server
        app.kubernetes.io/version: 2.4.1
        helm.sh/chart: payment-2.4.1
    spec:
      containers:
        - name: main
          image: registry.example.com/payment
          ports:
            - { name: http, containerPort: 8080 }
            - { name: metrics, containerPort: 9090 }
---
apiVersion: v1
kind: Service
metadata: { name: payment, namespace: payments-prod }
spec:
  selector:
    app.kubernetes.io/name: payment
    app.kubernetes.io/component: server
  ports: [{ port: 80, targetPort: http }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: payment-worker, namespace: payments-prod }
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: payment
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: payment
        app.kubernetes.io/component: worker
        app.kubernetes.io/version: 2.4.1
        helm.sh/chart: payment-2.4.1
    spec:
      containers:
        - name: main
          image: registry.example.com/payment
          ports:
            - { name: metrics, containerPort: 9090 }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: nightly-settlement, namespace: payments-prod }
spec:
  schedule: 0 2 * * *
  jobTemplate:
    spec:
      template:
        metadata:
          labels: { app.kubernetes.io/name: settlement }
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: registry.example.com/settlement
