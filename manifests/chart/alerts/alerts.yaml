# docs/operations.md says what to do about each alert. Without the Prometheus Operator, `spec` is
# an ordinary rule file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: upgrade-guard
spec:
  groups:
    - name: upgrade-guard
      rules:
        - alert: UpgradeGuardDown
          expr: absent(up{job="upgrade-guard"} == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica of upgrade-guard is up.

        # Only the API server sees the calls that never arrive.
        - alert: UpgradeGuardFailingOpen
          expr: sum(rate(apiserver_admission_webhook_fail_open_count{name=~"(.+\\.)?upgrade-guard\\.dev"}[5m])) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The API server cannot call upgrade-guard, and lets edits through unjudged.

        - alert: UpgradeGuardCallsFailing
          expr: sum(rate(apiserver_admission_webhook_rejection_count{name=~"(.+\\.)?upgrade-guard\\.dev", error_type="calling_webhook_error"}[5m])) > 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: The API server cannot call upgrade-guard, and refuses edits for that reason.

        - alert: UpgradeGuardSlow
          expr: histogram_quantile(0.99, sum by (le) (rate(upgrade_guard_review_duration_seconds_bucket[5m]))) > 0.5
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: More than 1% of reviews take over half a second.

        - alert: UpgradeGuardCacheStale
          expr: max by (resource) (upgrade_guard_cache_stale_seconds) > 300
          labels: {severity: warning}
          annotations:
            summary: upgrade-guard has not been able to watch {{ $labels.resource }} for five minutes.

        - alert: UpgradeGuardKindUnread
          expr: max by (resource) (upgrade_guard_cache_unread) > 0
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: A replica of upgrade-guard has never been able to list {{ $labels.resource }}.

        - alert: UpgradeGuardCertificateExpiring
          expr: min(upgrade_guard_certificate_expiry_timestamp_seconds > 0) - time() < 7 * 86400
          for: 15m
          labels: {severity: critical}
          annotations:
            summary: The serving certificate of upgrade-guard expires within a week.

        - alert: UpgradeGuardTokenMissing
          expr: max(upgrade_guard_token_missing) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: upgrade-guard cannot tell the API server from other callers.

        - alert: UpgradeGuardPolicyInvalid
          expr: max(upgrade_guard_invalid_policies) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: A stored GuardPolicy is invalid or has a fault. Its status names the field.

        - alert: UpgradeGuardUnreadableObjects
          expr: sum(increase(upgrade_guard_unreadable_objects_total[30m])) > 0
          labels: {severity: warning}
          annotations:
            summary: A profile cannot read some objects, so edits to them pass unjudged.

        - alert: UpgradeGuardUpgradeStalled
          expr: max by (cluster_namespace, cluster_name) (upgrade_guard_cluster_stalled) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: The rollout of {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} has stalled. upgrade-guard status -A says why.

        # A freeze or a window has an end date, and a chain of soaks may take days.
        - alert: UpgradeGuardClusterQueued
          expr: max by (cluster_namespace, cluster_name, asks, rule) (upgrade_guard_cluster_queued_seconds{rule!~"change-freeze|outside-window|not-proven"} > 86400 or upgrade_guard_cluster_queued_seconds{rule="not-proven"} > 14 * 86400)
          labels: {severity: info}
          annotations:
            summary: "{{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} has long been refused {{ $labels.asks }} by {{ $labels.rule }}."

        - alert: UpgradeGuardOverrideUsed
          expr: sum by (rule) (increase(upgrade_guard_overrides_total[15m])) > 0
          labels: {severity: info}
          annotations:
            summary: An override lifted a denial by {{ $labels.rule }}.
