# A v1beta2 cluster with no topology, settled on v1.33.4.
objects:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {name: edge, namespace: edge}
    spec:
      controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: edge}
  - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
    kind: KubeadmControlPlane
    metadata: {name: edge, namespace: edge}
    spec:
      version: v1.33.4
      replicas: 1
      machineTemplate:
        spec:
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachineTemplate, name: control-plane}
    status: {version: v1.33.4, replicas: 1, initialization: {controlPlaneInitialized: true}}
  - &pool
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineDeployment
    metadata: {name: workers, namespace: edge}
    spec:
      clusterName: edge
      replicas: 2
      template:
        spec:
          version: v1.33.4
          bootstrap:
            configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: workers}
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: VSphereMachineTemplate, name: workers-v1}
    status: {replicas: 2, readyReplicas: 2}
  - {<<: *pool, metadata: {name: gpu, namespace: edge}}
  - <<: *pool
    kind: MachineSet
    metadata: {name: workers-old, namespace: edge, labels: {cluster.x-k8s.io/deployment-name: workers}}
  - &machine
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: Machine
    metadata: {name: edge-a, namespace: edge, creationTimestamp: "2026-01-05T09:00:00Z", labels: {cluster.x-k8s.io/control-plane: ""}}
    spec: {clusterName: edge, version: v1.33.4}
    status: {nodeRef: {name: node}, nodeInfo: {kubeletVersion: v1.33.4}}
  - <<: *machine
    metadata: {name: workers-a, namespace: edge, creationTimestamp: "2026-01-05T09:00:00Z", labels: {cluster.x-k8s.io/deployment-name: workers}}
  - <<: *machine
    metadata: {name: workers-b, namespace: edge, creationTimestamp: "2026-01-05T09:00:00Z", labels: {cluster.x-k8s.io/deployment-name: workers}}
  - <<: *machine
    metadata: {name: gpu-a, namespace: edge, creationTimestamp: "2026-01-05T09:00:00Z", labels: {cluster.x-k8s.io/deployment-name: gpu}}
  - <<: *machine
    metadata: {name: gpu-b, namespace: edge, creationTimestamp: "2026-01-05T09:00:00Z", labels: {cluster.x-k8s.io/deployment-name: gpu}}
  - &template
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: VSphereMachineTemplate
    metadata: {name: workers-v1, namespace: edge}
    spec: {template: {spec: {template: ubuntu, numCPUs: 2, network: {devices: [{networkName: vm, dhcp4: true}]}}}}
  - {<<: *template, metadata: {name: workers-v2, namespace: edge}}
  - {<<: *template, metadata: {name: control-plane, namespace: edge}}
  - {<<: *template, metadata: {name: spare, namespace: edge}}
  - apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
    kind: KubeadmConfigTemplate
    metadata: {name: workers, namespace: edge}
    spec: {template: {spec: {files: [{path: /etc/token, content: first-secret}]}}}
