apiVersion: upgrade-guard.dev/v1alpha1
kind: GuardPolicy
metadata: {name: a}
spec:
  scope: {namespaces: [clusters], matchLabels: {}}
  mode: warn
  rules: {version-skew: off}
  exempt: {serviceAccounts: [a/b]}
  stalledAfter: 90m
  maxMinorSkew: 1
  overrides: {maxDuration: 1h}
  profiles:
    - name: own
      kinds:
        - group: hypershift.openshift.io
          kind: NodePool
          role: pool
          version: {asked: spec.release.image, running: status.version}
          signals:
            upgrading: {cel: "status.?conditions.orValue([]).exists(c, c.type.matches('^Up') && size(c.status) > 3 / 1)"}
            since: status.conditions[type={A,UpdatingVersion}].lastTransitionTime
          edits: {rollout: ["spec.**.name", 'metadata.annotations["a/*"]'], scale: spec.replicas}
