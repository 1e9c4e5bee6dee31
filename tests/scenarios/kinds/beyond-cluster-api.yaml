# Rancher, Crossplane, ACK, Azure Service Operator and ControlPlaneMachineSet. These objects are valid
# under the upstream CRDs, and tests/e2e/webhook/more_kinds.rs stores them on a real API server.
- name: a Rancher cluster
  objects: &rancher
    - apiVersion: provisioning.cattle.io/v1
      kind: Cluster
      metadata: &c {name: c, namespace: lab}
      spec:
        kubernetesVersion: v1.32.9+rke2r1
        rkeConfig: {machinePools: [{name: all, quantity: 3, machineConfigRef: {kind: Amazonec2Config, name: a}}]}
      status: {ready: true}
    - apiVersion: rke.cattle.io/v1
      kind: RKEControlPlane
      metadata: *c
      spec: &applied {kubernetesVersion: v1.32.9+rke2r1, clusterName: c, managementClusterName: c-m-1}
      status: {observedGeneration: 1, appliedSpec: *applied}
  next: {Cluster/c: {spec.kubernetesVersion: v1.33.5+rke2r1}}
  begun:
    RKEControlPlane/c:
      spec.kubernetesVersion: v1.33.5+rke2r1
      status.conditions: [{type: Reconciled, status: Unknown, reason: Waiting, message: draining a node, lastUpdateTime: $then}]
  fix: &rancher-fix {Cluster/c: {spec.rkeConfig.machineGlobalConfig.cni: canal}}
- name: a Rancher control plane that is raised by itself
  objects: *rancher
  next: {RKEControlPlane/c: {spec.kubernetesVersion: v1.33.5+rke2r1}}
  begun: {RKEControlPlane/c: {status.conditions: [{type: Reconciled, status: Unknown, lastUpdateTime: $then}]}}
  fix: *rancher-fix

- name: a Crossplane cluster
  objects: &crossplane
    - &eks
      apiVersion: eks.aws.upbound.io/v1beta2
      kind: Cluster
      metadata: {name: c, annotations: &external {crossplane.io/external-name: east}}
      spec: {forProvider: {region: eu-west-1, version: "1.32", vpcConfig: {}}}
      status: {atProvider: {version: "1.32"}}
    - &group
      apiVersion: eks.aws.upbound.io/v1beta2
      kind: NodeGroup
      metadata: {name: c}
      spec: {forProvider: {region: eu-west-1, clusterName: east, version: "1.31", instanceTypes: [m6i.large], scalingConfig: {minSize: 1, maxSize: 3, desiredSize: 2}}}
      status: {atProvider: {version: "1.31", instanceTypes: [m6i.large]}}
  next: &eks-next {Cluster/c: {spec.forProvider.version: "1.33"}}
  fix: &group-fix {NodeGroup/c: {spec.forProvider.releaseVersion: 1.31.9-20260301}}
  whileMoving: warn
- name: a Crossplane node group
  objects: *crossplane
  next: &group-next {NodeGroup/c: {spec.forProvider.version: "1.32"}}
  fix: *group-fix
  whileMoving: warn
- name: a namespaced Crossplane cluster
  objects: &namespaced
    - {<<: *eks, apiVersion: eks.aws.m.upbound.io/v1beta1, metadata: {<<: *c, annotations: *external}}
    - {<<: *group, apiVersion: eks.aws.m.upbound.io/v1beta1, metadata: *c}
  next: *eks-next
  fix: *group-fix
  whileMoving: warn
- name: a namespaced Crossplane node group
  objects: *namespaced
  next: *group-next
  fix: *group-fix
  whileMoving: warn

- name: an ACK cluster
  objects: &ack
    - apiVersion: eks.services.k8s.aws/v1alpha1
      kind: Cluster
      metadata: *c
      spec: {name: east, version: "1.32", resourcesVPCConfig: {}}
      status: {status: ACTIVE}
    - apiVersion: eks.services.k8s.aws/v1alpha1
      kind: Nodegroup
      metadata: *c
      spec: {name: general, clusterName: east, version: "1.31", instanceTypes: [m6i.large]}
      status: {status: ACTIVE}
  next: {Cluster/c: {spec.version: "1.33"}}
  begun: {Cluster/c: {status.status: UPDATING}}
  fix: &ack-fix {Nodegroup/c: {spec.releaseVersion: 1.31.9-20260301}}
  whileMoving: warn
- name: an ACK node group
  objects: *ack
  next: {Nodegroup/c: {spec.version: "1.32"}}
  begun: {Nodegroup/c: {status.status: UPDATING}}
  fix: *ack-fix
  whileMoving: warn

- name: an Azure Service Operator cluster, which asks for a minor
  objects: &aso
    - apiVersion: containerservice.azure.com/v1api20250801storage
      kind: ManagedCluster
      metadata: *c
      spec: {kubernetesVersion: "1.33"}
      status: {currentKubernetesVersion: 1.33.6, provisioningState: Succeeded}
    - apiVersion: containerservice.azure.com/v1api20250801storage
      kind: ManagedClustersAgentPool
      metadata: *c
      spec: {owner: {name: c}, orchestratorVersion: 1.32.4, osDiskSizeGB: 128}
      status: {currentOrchestratorVersion: 1.32.7, provisioningState: Succeeded, osDiskSizeGB: 128}
  next: {ManagedCluster/c: {spec.kubernetesVersion: "1.34"}}
  fix: &aso-fix {ManagedClustersAgentPool/c: {spec.osSKU: AzureLinux}}
  whileMoving: warn
- name: an Azure Service Operator pool
  objects: *aso
  next: {ManagedClustersAgentPool/c: {spec.orchestratorVersion: 1.33.6}}
  fix: *aso-fix
  whileMoving: warn

- name: a ControlPlaneMachineSet
  objects:
    - apiVersion: config.openshift.io/v1
      kind: ClusterVersion
      metadata: {name: version}
      spec: {clusterID: 6f0d1c52-3a5b-4d0e-9b7a-2f4c8e1d9a10}
      status:
        observedGeneration: 1
        versionHash: a
        availableUpdates: []
        desired: {version: 4.17.9, image: "registry.example/release:4.17.9"}
        history: [&done {state: Completed, version: 4.17.9, image: "registry.example/release:4.17.9", verified: true, startedTime: "2026-01-05T08:00:00Z", completionTime: "2026-01-05T09:00:00Z"}]
    - apiVersion: machine.openshift.io/v1
      kind: ControlPlaneMachineSet
      metadata: {name: cluster, namespace: lab}
      spec:
        state: Active
        replicas: 3
        selector: {}
        template:
          machineType: machines_v1beta1_machine_openshift_io
          machines_v1beta1_machine_openshift_io:
            metadata:
              labels: {machine.openshift.io/cluster-api-machine-role: master, machine.openshift.io/cluster-api-machine-type: master, machine.openshift.io/cluster-api-cluster: c}
            spec: {providerSpec: {value: {instanceType: m6i.xlarge}}}
      status: {replicas: 3, updatedReplicas: 3}
  next: {ClusterVersion/version: {spec.desiredUpdate.version: 4.18.3}}
  fix: {ControlPlaneMachineSet/cluster: {spec.template.machines_v1beta1_machine_openshift_io.spec.providerSpec.value.instanceType: m6i.2xlarge}}
