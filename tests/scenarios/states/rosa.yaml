# ROSA under Cluster API, settled: the control plane on 4.18.9, and its pool on 4.17.20.
objects:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {name: rosa, namespace: rosa}
    spec:
      controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: ROSAControlPlane, name: rosa}
  - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
    kind: ROSAControlPlane
    metadata: &in-cluster {name: rosa, namespace: rosa, labels: {cluster.x-k8s.io/cluster-name: rosa}}
    spec: {rosaClusterName: prod, region: us-west-2, version: 4.18.9, versionGate: WaitForAcknowledge}
    status: {version: 4.18.9, initialized: true, ready: true}
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachinePool
    metadata: *in-cluster
    spec:
      clusterName: rosa
      replicas: 2
      template:
        spec:
          clusterName: rosa
          bootstrap: {dataSecretName: ""}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ROSAMachinePool, name: rosa}
    status: {replicas: 2, readyReplicas: 2}
  - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: ROSAMachinePool
    metadata: *in-cluster
    spec: {nodePoolName: workers-1, instanceType: m7i.xlarge, version: 4.17.20}
    status: {ready: true, replicas: 2, availableUpgrades: [4.17.31, 4.18.9]}
