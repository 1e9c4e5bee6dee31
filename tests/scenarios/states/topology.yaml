# A v1beta2 cluster made from a class, settled on v1.33.4. Its MachinePool has no Machines.
objects:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: ClusterClass
    metadata: {name: standard, namespace: prod}
    spec:
      controlPlane:
        machineInfrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereMachineTemplate, name: control-plane}}
      workers:
        machineDeployments:
          - class: worker
            infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereMachineTemplate, name: worker}}
          - class: gpu
            infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereMachineTemplate, name: gpu}}
        machinePools:
          - class: pool
      variables:
        - {name: size, schema: {openAPIV3Schema: {type: string, default: small}}}
        - {name: registryPassword, schema: {openAPIV3Schema: {type: string}}}
      patches:
        - name: site
          definitions:
            - selector:
                apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
                kind: VSphereMachineTemplate
                matchResources: {controlPlane: true, machineDeploymentClass: {names: [worker]}}
              jsonPatches:
                - {op: add, path: /spec/template/spec/folder, valueFrom: {variable: size}}
                - {op: add, path: /spec/template/spec/customVMXKeys, valueFrom: {template: "login: {{ .registryPassword }}"}}
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {name: prod, namespace: prod, labels: {topology.cluster.x-k8s.io/owned: ""}}
    spec:
      controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: prod}
      topology:
        classRef: {name: standard}
        version: v1.33.4
        controlPlane: {replicas: 1}
        variables: [{name: size, value: small}, {name: registryPassword, value: first-secret}]
        workers:
          machineDeployments:
            - {name: md-0, class: worker, replicas: 1}
            - {name: md-1, class: worker, replicas: 1}
          machinePools:
            - {name: mp-0, class: pool, replicas: 1}
  - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
    kind: KubeadmControlPlane
    metadata: {name: prod, namespace: prod, labels: {topology.cluster.x-k8s.io/owned: ""}}
    spec: {version: v1.33.4, replicas: 1}
    status: {version: v1.33.4, replicas: 1, initialization: {controlPlaneInitialized: true}}
  - &pool
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachineDeployment
    metadata: {name: prod-md-0, namespace: prod, labels: {topology.cluster.x-k8s.io/owned: "", topology.cluster.x-k8s.io/deployment-name: md-0}}
    spec: {clusterName: prod, replicas: 1, template: {spec: {version: v1.33.4}}}
    status: {replicas: 1, readyReplicas: 1}
  - <<: *pool
    metadata: {name: prod-md-1, namespace: prod, labels: {topology.cluster.x-k8s.io/owned: "", topology.cluster.x-k8s.io/deployment-name: md-1}}
  - <<: *pool
    kind: MachinePool
    metadata: {name: prod-mp-0, namespace: prod, labels: {topology.cluster.x-k8s.io/owned: "", topology.cluster.x-k8s.io/pool-name: mp-0}}
  - &machine
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: Machine
    metadata: {name: prod-a, namespace: prod, creationTimestamp: "2026-01-05T09:00:00Z", labels: {cluster.x-k8s.io/control-plane: ""}}
    spec: {clusterName: prod, version: v1.33.4}
    status: {nodeRef: {name: node}, nodeInfo: {kubeletVersion: v1.33.4}}
  - <<: *machine
    metadata: {name: md-0-a, namespace: prod, creationTimestamp: "2026-01-05T09:00:00Z", labels: {cluster.x-k8s.io/deployment-name: prod-md-0}}
  - <<: *machine
    metadata: {name: md-1-a, namespace: prod, creationTimestamp: "2026-01-05T09:00:00Z", labels: {cluster.x-k8s.io/deployment-name: prod-md-1}}
  - &template
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: VSphereMachineTemplate
    metadata: {name: worker, namespace: prod}
    spec: {template: {spec: {template: ubuntu, numCPUs: 2}}}
  - {<<: *template, metadata: {name: gpu, namespace: prod}, spec: {template: {spec: {template: ubuntu, numCPUs: 8}}}}
  - {<<: *template, metadata: {name: control-plane, namespace: prod}}
  - <<: *template
    metadata: {name: md-0-clone, namespace: prod, labels: {topology.cluster.x-k8s.io/owned: "", cluster.x-k8s.io/cluster-name: prod}}
