# Two stages, picked by label. Staging reached 4.19.3 at 09:00 on 2 March 2026.
apiVersion: upgrade-guard.dev/v1alpha1
kind: GuardPolicy
metadata: {name: staging}
spec:
  scope: {clusterLabels: {stage: staging}}
---
apiVersion: upgrade-guard.dev/v1alpha1
kind: GuardPolicy
metadata: {name: production}
spec:
  scope: {clusterLabels: {stage: production}}
  after: {policy: staging, soak: 24h}
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: rehearsal, namespace: clusters, labels: {stage: staging}}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.19.3-multi"}
status:
  version:
    desired: {version: 4.19.3}
    history: [{state: Completed, version: 4.19.3, completionTime: "2026-03-02T09:00:00Z"}]
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: web, namespace: clusters, labels: {stage: production}}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.18.9-multi"}
status:
  version:
    desired: {version: 4.18.9}
    history: [{state: Completed, version: 4.18.9, completionTime: "2026-01-05T09:00:00Z"}]
