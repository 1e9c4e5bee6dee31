given:
  NodePool/workers-1:
    spec.release.image: registry.example/release:4.15.20-multi
    status.conditions:
      - {type: UpdatingVersion, status: "True", reason: AsExpected, lastTransitionTime: "2026-03-02T08:50:00Z"}
      - {type: AllMachinesReady, status: "False", message: "1 of 4 machines are not ready: InsufficientInstanceCapacity"}
    status.nodesInfo.nodeVersions: [{ocpVersion: 4.15.14, readyNodeCount: 2}, {ocpVersion: 4.15.20, readyNodeCount: 1}]
