# One class and three clusters, cut down to the fields that the guard reads. `shop` is in mid-upgrade.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: standard, namespace: fleet}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereClusterTemplate, name: vcenter}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: kubeadm}
  workers:
    machineDeployments:
      - class: general
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: worker}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereMachineTemplate, name: worker}
  variables:
    - name: tier
      required: true
      schema:
        openAPIV3Schema: {type: string, enum: [dev, prod]}
  patches:
    - name: memory
      definitions:
        - selector:
            apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
            kind: VSphereMachineTemplate
            matchResources: {machineDeploymentClass: {names: [general]}}
          jsonPatches:
            - op: add
              path: /spec/template/spec/memoryMiB
              valueFrom:
                template: '{{ if eq .tier "prod" }}16384{{ else }}8192{{ end }}'
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: VSphereMachineTemplate
metadata: {name: worker, namespace: fleet}
spec:
  template:
    spec: {template: ubuntu-2404, numCPUs: 4, network: {devices: [{networkName: vms}]}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: billing, namespace: fleet}
spec:
  topology:
    classRef: {name: standard}
    version: v1.33.4
    variables: [{name: tier, value: prod}]
    workers: {machineDeployments: [{name: workers, class: general, replicas: 12}]}
status: {initialization: {controlPlaneInitialized: true}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: billing-workers
  namespace: fleet
  labels: {topology.cluster.x-k8s.io/owned: "", topology.cluster.x-k8s.io/deployment-name: workers}
spec: {clusterName: billing, replicas: 12, template: {spec: {version: v1.33.4}}}
status:
  replicas: 12
  readyReplicas: 12
  versions: [{version: v1.33.4, replicas: 12}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: sandbox, namespace: fleet}
spec:
  topology:
    classRef: {name: standard}
    version: v1.33.4
    variables: [{name: tier, value: dev}]
    workers: {machineDeployments: [{name: workers, class: general, replicas: 2}]}
status: {initialization: {controlPlaneInitialized: true}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: sandbox-workers
  namespace: fleet
  labels: {topology.cluster.x-k8s.io/owned: "", topology.cluster.x-k8s.io/deployment-name: workers}
spec: {clusterName: sandbox, replicas: 2, template: {spec: {version: v1.33.4}}}
status:
  replicas: 2
  readyReplicas: 2
  versions: [{version: v1.33.4, replicas: 2}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop, namespace: fleet}
spec:
  topology:
    classRef: {name: standard}
    version: v1.34.1
    variables: [{name: tier, value: prod}]
    workers: {machineDeployments: [{name: workers, class: general, replicas: 30}]}
status: {initialization: {controlPlaneInitialized: true}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: shop-workers
  namespace: fleet
  labels: {topology.cluster.x-k8s.io/owned: "", topology.cluster.x-k8s.io/deployment-name: workers}
spec: {clusterName: shop, replicas: 30, template: {spec: {version: v1.34.1}}}
status:
  replicas: 30
  readyReplicas: 30
  versions: [{version: v1.33.4, replicas: 18}, {version: v1.34.1, replicas: 12}]
  conditions: [{type: RollingOut, status: "True", reason: RollingOut, message: "", lastTransitionTime: "2026-03-02T09:36:00Z"}]
