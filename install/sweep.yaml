# Written by `npm run generate`: edit the source, not this file.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: servicegrant-sweep
  namespace: crossplane-system
  labels:
    app.kubernetes.io/part-of: servicegrant
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: servicegrant:sweep
  labels:
    app.kubernetes.io/part-of: servicegrant
rules:
  - apiGroups:
      - platform.refplat.org
    resources:
      - servicegrants
    verbs:
      - list
      - delete
  - apiGroups:
      - cilium.io
    resources:
      - ciliumnetworkpolicies
    verbs:
      - list
      - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: servicegrant:sweep
  labels:
    app.kubernetes.io/part-of: servicegrant
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: servicegrant:sweep
subjects:
  - kind: ServiceAccount
    name: servicegrant-sweep
    namespace: crossplane-system
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: servicegrant-sweep
  namespace: crossplane-system
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 240
      template:
        spec:
          serviceAccountName: servicegrant-sweep
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 2000
            runAsGroup: 2000
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: sweep
              image: registry.example.com/platform/function-servicegrant:v0.2.0
              command:
                - /nodejs/bin/node
                - /app/servicegrant.js
                - sweep
                - --api-group
                - platform.refplat.org
              resources:
                requests:
                  cpu: 50m
                  memory: 192Mi
                limits:
                  cpu: "1"
                  memory: 512Mi
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop:
                    - ALL
