given:
  NodePool/workers-1:
    spec.release.image: registry.example/release:4.15.33-multi
    status.conditions.0: {status: "True", lastTransitionTime: "2026-03-02T11:18:00Z"}
    status.nodesInfo.nodeVersions: [{ocpVersion: 4.15.14, readyNodeCount: 2}, {ocpVersion: 4.15.33, readyNodeCount: 1}]
