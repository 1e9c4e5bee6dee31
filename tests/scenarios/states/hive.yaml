# A Hive cluster that reports an upgrade, and its pool.
objects:
  - apiVersion: hive.openshift.io/v1
    kind: ClusterDeployment
    metadata: {name: spoke, namespace: spokes}
    spec: {installed: true}
    status:
      clusterVersionStatus:
        desired: {version: 4.18.3}
        history: [{state: Partial, version: 4.18.3, startedTime: "2026-03-02T11:40:00Z"}, {state: Completed, version: 4.17.9}]
  - apiVersion: hive.openshift.io/v1
    kind: MachinePool
    metadata: {name: workers, namespace: spokes}
    spec: {clusterDeploymentRef: {name: spoke}, name: worker, replicas: 3, platform: {aws: {type: small}}}
    status: {replicas: 3}
