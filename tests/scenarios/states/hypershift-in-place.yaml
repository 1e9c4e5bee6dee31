# On top of hypershift: a pool whose second update in place is over. Its last node is still listed
# under the version before.
given:
  NodePool/workers-1:
    spec.management.upgradeType: InPlace
    spec.release.image: registry.example/release:4.15.20-multi
    status.version: 4.15.20
    status.nodesInfo.nodeVersions: [{ocpVersion: 4.15.14, readyNodeCount: 1}, {ocpVersion: 4.15.20, readyNodeCount: 2}]
