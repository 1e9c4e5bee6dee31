# On top of topology.
objects:
  - apiVersion: coordination.k8s.io/v1
    kind: Lease
    metadata:
      name: upgrade-guard-hold.cluster.cluster.x-k8s.io.prod
      namespace: prod
      labels: {upgrade-guard.dev/hold: v1}
      annotations: {upgrade-guard.dev/reason: kernel patching, upgrade-guard.dev/target: Cluster.cluster.x-k8s.io/prod/prod}
    spec: {holderIdentity: operator, acquireTime: "2026-03-02T11:20:00.000000Z", renewTime: "2026-03-02T11:20:00.000000Z", leaseDurationSeconds: 7200}
