# Guards the Plans of Rancher's system-upgrade-controller, which no built-in profile knows.
apiVersion: upgrade-guard.dev/v1alpha1
kind: GuardPolicy
metadata:
  name: system-upgrade-controller
spec:
  profiles:
    - name: system-upgrade-controller
      controllers:
        - system:serviceaccount:system-upgrade:system-upgrade
      kinds:
        - group: upgrade.cattle.io
          kind: Plan
          role: pool
          version:
            # A Plan that follows a channel has no version of its own.
            asked: [spec.version, status.latestVersion]
          signals:
            upgrading: {cel: "size(status.?applying.orValue([])) > 0"}
            # The controller sets no lastTransitionTime. This one marks the start of the whole run.
            since: status.conditions[type=Complete,status=False].lastUpdateTime
            # Nothing times each node, so allow for the whole run.
            stalledAfter: [{minutes: 720}]
            failure: status.conditions[type=Complete,reason=JobFailed]
          edits:
            version: spec.version
            # The first two are part of the Plan's hash, so they run every node again.
            rollout: spec.{serviceAccountName,secrets,channel,upgrade,prepare,nodeSelector}
            repair: spec.{concurrency,cordon,drain,tolerations,window,jobActiveDeadlineSecs}
          secrets: spec.{upgrade,prepare}.envs
