# Written by `npm run generate`: edit the source, not this file.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: servicegrant:crossplane
  labels:
    app.kubernetes.io/part-of: servicegrant
    rbac.crossplane.io/aggregate-to-crossplane: "true"
rules:
  - apiGroups:
      - cilium.io
    resources:
      - ciliumnetworkpolicies
    verbs:
      - get
      - list
      - watch
      - create
      - update
      - patch
      - delete
  - apiGroups:
      - platform.refplat.org
    resources:
      - servicegrantceilings
      - servicenamespaces
    verbs:
      - get
      - list
      - watch
---
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: function-servicegrant
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  deploymentTemplate:
    spec:
      replicas: 2
      selector: {}
      template:
        metadata:
          labels:
            app.kubernetes.io/name: function-servicegrant
        spec:
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 2000
            runAsGroup: 2000
            seccompProfile:
              type: RuntimeDefault
          topologySpreadConstraints:
            - maxSkew: 1
              topologyKey: kubernetes.io/hostname
              whenUnsatisfiable: ScheduleAnyway
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: function-servicegrant
          containers:
            - name: package-runtime
              resources:
                requests:
                  cpu: 50m
                  memory: 160Mi
                limits:
                  cpu: "1"
                  memory: 256Mi
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop:
                    - ALL
              readinessProbe:
                httpGet:
                  path: /metrics
                  port: 8080
                periodSeconds: 3
                timeoutSeconds: 2
                failureThreshold: 3
              livenessProbe:
                httpGet:
                  path: /metrics
                  port: 8080
                periodSeconds: 5
                timeoutSeconds: 4
                failureThreshold: 4
                terminationGracePeriodSeconds: 5
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: function-servicegrant
  namespace: crossplane-system
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: function-servicegrant
---
apiVersion: pkg.crossplane.io/v1beta1
kind: ImageConfig
metadata:
  name: function-servicegrant
  labels:
    app.kubernetes.io/part-of: servicegrant
spec:
  matchImages:
    - type: Prefix
      prefix: registry.example.com/platform/function-servicegrant
  runtime:
    configRef:
      name: function-servicegrant
