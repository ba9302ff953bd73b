# Values for the kube-state-metrics Helm chart. Under kube-prometheus-stack, put them below kube-state-metrics.
# If your settings have another apiGroup, change it in both places.
rbac:
  extraRules:
    - apiGroups: [platform.refplat.org]
      resources: [servicegrants]
      verbs: [list, watch]
    - apiGroups: [apiextensions.k8s.io]
      resources: [customresourcedefinitions]
      verbs: [list, watch]
customResourceState:
  enabled: true
  # Without Helm, this is the content of --custom-resource-state-config-file.
  config:
    kind: CustomResourceStateMetrics
    spec:
      resources:
        - groupVersionKind: { group: platform.refplat.org, version: v1beta1, kind: ServiceGrant }
          metricNamePrefix: servicegrant
          labelsFromPath:
            grant: [metadata, name]
            subject_team: [spec, subject, team]
            target_team: [spec, target, team]
          metrics:
            - name: expiry_timestamp_seconds
              help: When the grant expires. A grant that never does has no series.
              each:
                type: Gauge
                gauge:
                  # Not spec.expiresAt: that may be a bare date, and only RFC 3339 is read as a time.
                  # Ending the path at status keeps a grant with no expiry from logging an error.
                  path: [status]
                  valueFrom: [expiresAt]
            - name: condition
              help: 1 while the condition is True, and 0 while it is False or Unknown.
              each:
                type: Gauge
                gauge:
                  path: [status, conditions]
                  valueFrom: [status]
                  labelsFromPath:
                    type: [type]
                    status: [status]
                    reason: [reason]
