# On top of any state: a hold on the whole fleet.
objects:
  - apiVersion: coordination.k8s.io/v1
    kind: Lease
    metadata:
      name: upgrade-guard-hold
      namespace: kube-system
      labels: {upgrade-guard.dev/hold: v1}
      annotations: {upgrade-guard.dev/reason: kernel patching}
    spec: {holderIdentity: operator, acquireTime: "2026-03-02T11:20:00.000000Z", renewTime: "2026-03-02T11:20:00.000000Z", leaseDurationSeconds: 7200}
