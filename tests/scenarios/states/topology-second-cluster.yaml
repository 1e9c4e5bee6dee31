# On top of topology: a second settled cluster of the same class, with two machines.
objects:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {name: test, namespace: prod, labels: {tier: test}}
    spec:
      controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: test}
      topology:
        classRef: {name: standard}
        version: v1.33.4
        workers: {machineDeployments: [{name: md-0, class: worker, replicas: 1}]}
  - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
    kind: KubeadmControlPlane
    metadata: {name: test, namespace: prod, labels: {topology.cluster.x-k8s.io/owned: ""}}
    spec: {version: v1.33.4, replicas: 1}
    status: {version: v1.33.4, replicas: 1, initialization: {controlPlaneInitialized: true}}
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineDeployment
    metadata: {name: test-md-0, namespace: prod, labels: {topology.cluster.x-k8s.io/owned: "", topology.cluster.x-k8s.io/deployment-name: md-0}}
    spec: {clusterName: test, replicas: 1, template: {spec: {version: v1.33.4}}}
    status: {replicas: 1, readyReplicas: 1}
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Machine
    metadata: {name: test-md-0-a, namespace: prod, creationTimestamp: "2026-01-05T09:00:00Z", labels: {cluster.x-k8s.io/deployment-name: test-md-0}}
    spec: {clusterName: test, version: v1.33.4}
    status: {nodeRef: {name: node}, nodeInfo: {kubeletVersion: v1.33.4}}
