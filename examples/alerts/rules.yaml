# A Prometheus rule file. With the Prometheus Operator, it is the spec of a PrometheusRule.
# The servicegrant_condition and servicegrant_expiry_* series need kube-state-metrics.yaml.
groups:
  - name: servicegrant
    rules:
      - alert: ServiceGrantExpiresSoon
        # A refused grant has no access to lose.
        expr: |
          max by (grant, subject_team, target_team) (servicegrant_expiry_timestamp_seconds) - time() > 0 < 14 * 86400
          unless on (grant) servicegrant_condition{type="Accepted", status="False"}
        labels:
          severity: warning
        annotations:
          summary: Grant {{ $labels.grant }} expires in {{ $value | humanizeDuration }}
          description: >-
            Team {{ $labels.subject_team }} then loses its access. To keep it, team {{ $labels.target_team }}
            runs servicegrant renew {{ $labels.grant }} --expires WHEN and merges the change.

      - alert: ServiceGrantFrozen
        # The reason is left out, since a change of reason would start the wait again.
        expr: |
          count by (grant, subject_team, target_team) (
            servicegrant_condition{type=~"Synced|Accepted", status="Unknown"}
            or servicegrant_condition{type="Synced", status="False"}
          )
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Grant {{ $labels.grant }} is frozen
          description: >-
            Its policies stay as they are, whatever an edit or a ceiling says.
            servicegrant doctor gives the cause.

      - alert: ServiceGrantsNotReconciled
        # With Crossplane down, every grant keeps its last, healthy conditions.
        expr: |
          count(servicegrant_condition) unless sum(rate(servicegrant_function_calls_total[5m])) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Crossplane is not calling function-servicegrant
          description: >-
            Every grant is frozen, or Prometheus does not scrape the function.
            Look at the pods of Crossplane and of the function.

      - alert: ServiceGrantSweepFailing
        # Its last run has not succeeded, its next is overdue, it is suspended, or it is gone.
        expr: |
          count(
            (
              kube_cronjob_status_last_schedule_time{cronjob="servicegrant-sweep"}
              unless kube_cronjob_status_last_successful_time >= kube_cronjob_status_last_schedule_time
            )
            or kube_cronjob_next_schedule_time{cronjob="servicegrant-sweep"} < time()
            or kube_cronjob_spec_suspend{cronjob="servicegrant-sweep"} == 1
            or absent(kube_cronjob_spec_suspend{cronjob="servicegrant-sweep"})
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The sweep of expired grants is failing
          description: >-
            A frozen grant would now outlive its expiry. Read the log of the last Job of the CronJob
            servicegrant-sweep, or run servicegrant doctor.

      - alert: ServiceGrantMetricsMissing
        expr: |
          sum(rate(servicegrant_function_calls_total{reason="Accepted"}[5m])) > 0 unless count(servicegrant_condition)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: kube-state-metrics reports no grants, though there are some
          description: >-
            No alert on a grant can fire. Check that kube-state-metrics has its configuration for
            ServiceGrant, with your API group, and may list and watch grants.
