#!/usr/bin/env bash
scene "ROSA: a NodePool is scaled while it upgrades"
say "Unguarded, the service logged success and the pool stayed on its old version."

release=quay.io/openshift-release-dev/ocp-release

# hosted_pool VERSION_THAT_RUNS UPDATING NODE_VERSIONS
hosted_pool() {
  load <<YAML
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata: {name: workers-1, namespace: clusters}
spec:
  clusterName: prod
  replicas: 3
  release: {image: "$release:4.15.33-multi"}
  management: {upgradeType: Replace}
status:
  version: $1
  replicas: 3
  nodesInfo: {nodeVersions: $3}
  conditions:
    - {type: UpdatingVersion, status: "$2", reason: AsExpected, lastTransitionTime: "$(minutes_ago 42)"}
YAML
}

upgrade_hosted_pool() {
  hosted_pool 4.15.14 True '[{ocpVersion: 4.15.14, readyNodeCount: 2}, {ocpVersion: 4.15.33, readyNodeCount: 1}]'
}

kubectl create namespace clusters >/dev/null
load <<YAML
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: prod, namespace: clusters}
spec:
  release: {image: "$release:4.15.33-multi"}
status:
  version:
    desired: {version: 4.15.33}
    history: [{state: Completed, version: 4.15.33}]
YAML
upgrade_hosted_pool

scale='kubectl -n clusters scale nodepool.hypershift.openshift.io/workers-1 --replicas=4'
refused pool-upgrading "$scale"

say "The last node joins at 4.15.33."
hosted_pool 4.15.33 False '[{ocpVersion: 4.15.33, readyNodeCount: 3}]'
accepted "$scale"
