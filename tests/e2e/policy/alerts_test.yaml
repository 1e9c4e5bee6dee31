# For `promtool test rules`. Each alert is shown quiet on one side of its line and firing on the other.
rule_files: [rules.json]
tests:
  - name: down only once the last replica is
    interval: 1m
    input_series:
      - {series: 'up{job="upgrade-guard", pod="a"}', values: 0x30}
      - {series: 'up{job="upgrade-guard", pod="b"}', values: 1x10 0x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: UpgradeGuardDown}
      - eval_time: 17m
        alertname: UpgradeGuardDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No replica of upgrade-guard is up.}

  - name: failing open, for our webhooks only
    interval: 1m
    input_series:
      - {series: 'apiserver_admission_webhook_fail_open_count{name="other.example.com"}', values: 0+1x40}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="scale.upgrade-guard.dev"}', values: 0x20 1+1x20}
    alert_rule_test:
      - {eval_time: 25m, alertname: UpgradeGuardFailingOpen}
      - eval_time: 35m
        alertname: UpgradeGuardFailingOpen
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The API server cannot call upgrade-guard, and lets edits through unjudged."}

  - name: a denial is not a failed call
    interval: 1m
    input_series:
      - {series: 'apiserver_admission_webhook_rejection_count{name="edits.upgrade-guard.dev", error_type="no_error"}', values: 0+1x40}
      - {series: 'apiserver_admission_webhook_rejection_count{name="edits.upgrade-guard.dev", error_type="calling_webhook_error"}', values: 0x20 1+1x20}
    alert_rule_test:
      - {eval_time: 25m, alertname: UpgradeGuardCallsFailing}
      - eval_time: 35m
        alertname: UpgradeGuardCallsFailing
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The API server cannot call upgrade-guard, and refuses edits for that reason."}

  - name: slow once one review in ten takes a second
    interval: 1m
    input_series:
      - {series: 'upgrade_guard_review_duration_seconds_bucket{le="0.25"}', values: 0+100x20 2090+90x20}
      - {series: 'upgrade_guard_review_duration_seconds_bucket{le="1.0"}', values: 0+100x41}
      - {series: 'upgrade_guard_review_duration_seconds_bucket{le="+Inf"}', values: 0+100x41}
    alert_rule_test:
      - {eval_time: 20m, alertname: UpgradeGuardSlow}
      - eval_time: 38m
        alertname: UpgradeGuardSlow
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: More than 1% of reviews take over half a second.}

  - name: a stale cache is named after five minutes
    interval: 1m
    input_series:
      - {series: 'upgrade_guard_cache_stale_seconds{resource="machines.cluster.x-k8s.io"}', values: 0+60x10}
      - {series: 'upgrade_guard_cache_stale_seconds{resource="clusters.cluster.x-k8s.io"}', values: 0x10}
    alert_rule_test:
      - {eval_time: 5m, alertname: UpgradeGuardCacheStale}
      - eval_time: 6m
        alertname: UpgradeGuardCacheStale
        exp_alerts:
          - exp_labels: {severity: warning, resource: machines.cluster.x-k8s.io}
            exp_annotations: {summary: upgrade-guard has not been able to watch machines.cluster.x-k8s.io for five minutes.}

  - name: a certificate with a week and ten minutes left, beside a replica that has none yet
    interval: 1m
    input_series:
      - {series: 'upgrade_guard_certificate_expiry_timestamp_seconds{pod="a"}', values: 605400x40}
      - {series: 'upgrade_guard_certificate_expiry_timestamp_seconds{pod="b"}', values: 0x40}
    alert_rule_test:
      - {eval_time: 20m, alertname: UpgradeGuardCertificateExpiring}
      - eval_time: 30m
        alertname: UpgradeGuardCertificateExpiring
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: The serving certificate of upgrade-guard expires within a week.}

  - name: an invalid policy that is not corrected
    interval: 1m
    input_series:
      - {series: upgrade_guard_invalid_policies, values: 0 1 1 0x7 1x10}
    alert_rule_test:
      - {eval_time: 8m, alertname: UpgradeGuardPolicyInvalid}
      - eval_time: 20m
        alertname: UpgradeGuardPolicyInvalid
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: A stored GuardPolicy is invalid or has a fault. Its status names the field.}

  - name: unreadable objects, for half an hour
    interval: 1m
    input_series:
      - {series: upgrade_guard_unreadable_objects_total, values: 0x5 1x45}
    alert_rule_test:
      - eval_time: 10m
        alertname: UpgradeGuardUnreadableObjects
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A profile cannot read some objects, so edits to them pass unjudged."}
      - {eval_time: 45m, alertname: UpgradeGuardUnreadableObjects}

  - name: a stalled upgrade, not a moving one
    interval: 1m
    input_series:
      - {series: 'upgrade_guard_upgrades{activity="upgrading"}', values: 3x20}
      - {series: 'upgrade_guard_cluster_stalled{cluster_namespace="edge", cluster_name="a"}', values: _x10 1x10}
    alert_rule_test:
      - {eval_time: 10m, alertname: UpgradeGuardUpgradeStalled}
      - eval_time: 20m
        alertname: UpgradeGuardUpgradeStalled
        exp_alerts:
          - exp_labels: {severity: warning, cluster_namespace: edge, cluster_name: a}
            exp_annotations: {summary: The rollout of edge/a has stalled. upgrade-guard status -A says why.}

  - name: a day's wait for a slot, not for a freeze or a soak
    interval: 1m
    input_series:
      - {series: 'upgrade_guard_cluster_queued_seconds{cluster_namespace="edge", cluster_name="a", asks="v1.33.4", rule="too-many-rollouts"}', values: 86000+60x10}
      - {series: 'upgrade_guard_cluster_queued_seconds{cluster_namespace="edge", cluster_name="b", asks="v1.33.4", rule="change-freeze"}', values: 90000+60x10}
      - {series: 'upgrade_guard_cluster_queued_seconds{cluster_namespace="edge", cluster_name="c", asks="v1.33.4", rule="not-proven"}', values: 90000+60x10}
    alert_rule_test:
      - {eval_time: 5m, alertname: UpgradeGuardClusterQueued}
      - eval_time: 10m
        alertname: UpgradeGuardClusterQueued
        exp_alerts:
          - exp_labels: {severity: info, cluster_namespace: edge, cluster_name: a, asks: v1.33.4, rule: too-many-rollouts}
            exp_annotations: {summary: edge/a has long been refused v1.33.4 by too-many-rollouts.}

  - name: a kind that stays unread, not one that is late
    interval: 1m
    input_series:
      - {series: 'upgrade_guard_cache_unread{resource="machines.cluster.x-k8s.io"}', values: 1x10}
      - {series: 'upgrade_guard_cache_unread{resource="nodes"}', values: 0x3 1 0x5}
    alert_rule_test:
      - eval_time: 4m
        alertname: UpgradeGuardKindUnread
        exp_alerts:
          - exp_labels: {severity: warning, resource: machines.cluster.x-k8s.io}
            exp_annotations: {summary: A replica of upgrade-guard has never been able to list machines.cluster.x-k8s.io.}

  - name: one use of an override
    interval: 1m
    input_series:
      - {series: 'upgrade_guard_overrides_total{rule="pool-upgrading"}', values: 0x5 1x25}
      - {series: 'upgrade_guard_overrides_total{rule="held"}', values: 0x30}
    alert_rule_test:
      - eval_time: 10m
        alertname: UpgradeGuardOverrideUsed
        exp_alerts:
          - exp_labels: {severity: info, rule: pool-upgrading}
            exp_annotations: {summary: An override lifted a denial by pool-upgrading.}
      - {eval_time: 25m, alertname: UpgradeGuardOverrideUsed}

  - name: a missing token, once it has lasted
    interval: 1m
    input_series:
      - {series: 'upgrade_guard_token_missing{path="/validate"}', values: 0x5 1x20}
    alert_rule_test:
      - {eval_time: 12m, alertname: UpgradeGuardTokenMissing}
      - eval_time: 18m
        alertname: UpgradeGuardTokenMissing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: upgrade-guard cannot tell the API server from other callers.}
