# Cluster API, v1beta1 and v1beta2 alike. Where the two spell a field differently, both are listed.
name: cluster-api
controllers:
  - system:serviceaccount:capi-system:capi-manager
  - system:serviceaccount:cattle-capi-system:capi-manager
  - system:serviceaccount:capi-kubeadm-control-plane-system:capi-kubeadm-control-plane-manager
  - system:serviceaccount:capi-kubeadm-bootstrap-system:capi-kubeadm-bootstrap-manager
  - system:serviceaccount:rke2-control-plane-system:rke2-control-plane-manager
  - system:serviceaccount:rke2-bootstrap-system:rke2-bootstrap-manager
  - system:serviceaccount:cattle-turtles-system:rancher-turtles-manager
  - system:serviceaccount:rancher-turtles-system:rancher-turtles-manager
  # Copies a class that was already judged into other namespaces. The account that installs
  # Tanzu's class carries a person's values, so it is judged.
  - system:serviceaccount:tkg-system:object-propagation-controller-manager-sa
marks:
  probeAnnotation: topology.cluster.x-k8s.io/dry-run
  moveAnnotation: clusterctl.cluster.x-k8s.io/delete-for-move
  restoreLabel: velero.io/restore-name
  foreignAnnotations: [hypershift.openshift.io/nodePool, hypershift.openshift.io/cluster]

kinds:
  - group: cluster.x-k8s.io
    kind: Cluster
    role: cluster
    # No generatedLabels: a Cluster carries the topology's label too, yet people write it.
    links:
      controlPlane: [{ref: spec.controlPlaneRef}]
      class:
        - group: cluster.x-k8s.io
          kind: ClusterClass
          name: [spec.topology.classRef.name, spec.topology.class]
          namespace: [spec.topology.classRef.namespace, spec.topology.classNamespace]
    version: {asked: spec.topology.version}
    signals:
      started: [status.initialization.controlPlaneInitialized, status.controlPlaneReady]
      upgrading: status.conditions[type=TopologyReconciled,reason={ClusterUpgrading,ControlPlaneUpgradePending,MachineDeploymentsUpgradePending,MachinePoolsUpgradePending}]
      since: status.conditions[type=TopologyReconciled,status=False].lastTransitionTime
      trouble: status.conditions[type=TopologyReconciled,reason={ReconcileFailed,TopologyReconcileFailed,LifecycleHookBlocking}]
      paused: [spec.paused, 'metadata.annotations["cluster.x-k8s.io/paused"]']
      parked:
        - when: metadata.annotations["before-upgrade.hook.cluster.cluster.x-k8s.io/*"]
          reason: a before-upgrade hook annotation holds it back
    parts:
      - &topology-pool
        each: spec.topology.workers.machineDeployments[]
        pool: MachineDeployment
        name: name
        class: class
        deferred: metadata.annotations["topology.cluster.x-k8s.io/defer-upgrade"]
        defersRest: metadata.annotations["topology.cluster.x-k8s.io/hold-upgrade-sequence"]
      - {<<: *topology-pool, each: "spec.topology.workers.machinePools[]", pool: MachinePool}
    edits:
      version: spec.topology.version
      rollout:
        - spec.{controlPlaneRef,infrastructureRef}.{name,kind}
        - spec.topology.{class,classNamespace,classRef,variables}
        - spec.topology.{controlPlane,workers.machineDeployments[],workers.machinePools[]}.{class,variables,failureDomain,failureDomains,rollout.after}
      scale:
        - spec.topology.{controlPlane,workers.machineDeployments[],workers.machinePools[]}.replicas
        - spec.topology.workers.{machineDeployments,machinePools}[].metadata.annotations["cluster.x-k8s.io/cluster-api-autoscaler-node-group-{min,max}-size"]
      repair:
        - spec.paused
        - spec.topology.{controlPlane,workers.machineDeployments[],workers.machinePools[]}.{deletion,nodeDrainTimeout,nodeVolumeDetachTimeout,nodeDeletionTimeout}
        - spec.topology.{controlPlane,workers.machineDeployments[]}.{strategy,rollout.strategy,healthCheck,machineHealthCheck}
        - spec.topology.workers.{machineDeployments,machinePools}[].metadata.annotations["topology.cluster.x-k8s.io/{defer-upgrade,hold-upgrade-sequence}"]
      cosmetic:
        - spec.{controlPlaneRef,infrastructureRef,controlPlaneEndpoint,availabilityGates,topology.rolloutAfter}
        - spec.topology.{controlPlane,workers.machineDeployments[],workers.machinePools[]}.{metadata,minReadySeconds,readinessGates,taints}
    compare:
      zeroCounts: {"*": "spec.topology.**.{value,replicas}"}
      unordered:
        - spec.topology.{variables,workers.machineDeployments,workers.machinePools}
        - spec.topology.**.variables.overrides
    allows: {rollback: true, downgrade: patch}

  - group: cluster.x-k8s.io
    kind: ClusterClass
    resource: clusterclasses
    role: class
    links:
      templates:
        - spec.{infrastructure,controlPlane,controlPlane.machineInfrastructure}.{ref,templateRef}
        - spec.workers.{machineDeployments,machinePools}[].{bootstrap,infrastructure}.templateRef
        - spec.workers.{machineDeployments,machinePools}[].template.{bootstrap,infrastructure}.ref
    version: {stepwise: [spec.kubernetesVersions, spec.upgrade.external.generateUpgradePlanExtension]}
    parts:
      - {each: "spec.workers.machineDeployments[]", pool: MachineDeployment, name: class}
      - {each: "spec.workers.machinePools[]", pool: MachinePool, name: class}
      - &worker-patch
        each: spec.patches[]
        pool: MachineDeployment
        name: definitions[].selector.matchResources.machineDeploymentClass.names[]
        unless: [external, "definitions[].selector.matchResources.{controlPlane,infrastructureCluster}"]
      - {<<: *worker-patch, pool: MachinePool, name: "definitions[].selector.matchResources.machinePoolClass.names[]"}
      - &worker-definition
        each: spec.patches[].definitions[]
        pool: MachineDeployment
        name: selector.matchResources.machineDeploymentClass.names[]
        unless: selector.matchResources.{controlPlane,infrastructureCluster}
      - {<<: *worker-definition, pool: MachinePool, name: "selector.matchResources.machinePoolClass.names[]"}
    # A patch can write bootstrap files and commands.
    secrets: spec.patches[].definitions[].jsonPatches[].{value,valueFrom.template}
    edits:
      rollout:
        - spec.{infrastructure,controlPlane,controlPlane.machineInfrastructure}.{ref,templateRef}.{name,kind}
        - spec.workers.{machineDeployments,machinePools}[].{bootstrap,infrastructure}.templateRef.{name,kind}
        - spec.workers.{machineDeployments,machinePools}[].template.{bootstrap,infrastructure}.ref.{name,kind}
        - spec.workers.{machineDeployments,machinePools}[].{failureDomain,failureDomains}
        - spec.patches
        - spec.variables[].schema.**.default
      cosmetic:
        - spec.{infrastructure,infrastructureNamingStrategy,controlPlane,workers,variables,patches[].description}
        - spec.{kubernetesVersions,upgrade,availabilityGates}
    compare:
      zeroCounts: {"*": "spec.{patches,variables}.**.{value,default}"}
      unordered: spec.{variables,workers.machineDeployments,workers.machinePools}

  # Any control plane that keeps Cluster API's contract. The named ones below add what is theirs.
  - &control-plane
    group: controlplane.cluster.x-k8s.io
    kind: "*ControlPlane"
    role: controlPlane
    scale: true
    generatedLabels: &topology-owned [topology.cluster.x-k8s.io/owned]
    links:
      cluster: &cluster-link
        - group: cluster.x-k8s.io
          kind: Cluster
          name: [spec.clusterName, 'metadata.labels["cluster.x-k8s.io/cluster-name"]']
      templates: spec.{machineTemplate.infrastructureRef,machineTemplate.spec.infrastructureRef,infrastructureTemplate,infrastructureRef}
    version: &control-plane-version
      asked: [spec.version, spec.controlPlaneVersion]
      running: [status.version, status.currentVersion, "status.versions[0].version"]
      counts: &version-counts {each: "status.{versions,v1beta2.versions}[]", version: version, ready: replicas}
    replicas: {asked: spec.replicas, current: status.replicas}
    signals:
      started: [status.initialization.controlPlaneInitialized, status.initialized]
      rolling:
        - status.{conditions,v1beta2.conditions}[type=RollingOut,status=True]
        - status.conditions[type=MachinesSpecUpToDate,status=False]
      since:
        - status.{conditions,v1beta2.conditions}[type=RollingOut,status=True].lastTransitionTime
        - status.conditions[type=MachinesSpecUpToDate,status=False].lastTransitionTime
        - status.conditions[type=EKSControlPlaneUpdating,status=True].lastTransitionTime
      failure: status.failureMessage
      paused: metadata.annotations["cluster.x-k8s.io/paused"]
    edits:
      version: spec.{version,controlPlaneVersion}
      rollout:
        - spec.{machineTemplate.infrastructureRef,machineTemplate.spec.infrastructureRef,infrastructureTemplate,infrastructureRef}.{name,kind}
        - spec.{rolloutAfter,rolloutBefore,rollout.after,rollout.before}
        - spec.{kubeadmConfigSpec,controlPlaneConfig}
        - spec.{serverConfig,agentConfig,files,preRKE2Commands,postRKE2Commands,privateRegistriesConfig}
      scale: spec.replicas
      repair:
        - spec.machineTemplate.{nodeDrainTimeout,nodeVolumeDetachTimeout,nodeDeletionTimeout,spec.deletion}
        - spec.{nodeDrainTimeout,rolloutStrategy,rollout.strategy,remediationStrategy,remediation}
        - spec.kubeadmConfigSpec.{initConfiguration,joinConfiguration}.timeouts.controlPlaneComponentHealthCheckSeconds
      cosmetic:
        - spec.{machineTemplate,infrastructureTemplate,infrastructureRef,machineNamingStrategy,machineNaming,controlPlaneEndpoint}
        - spec.kubeadmConfigSpec.{clusterConfiguration.dns,joinConfiguration.discovery}
    compare:
      defaults:
        - {path: spec.kubeadmConfigSpec.format, value: cloud-config}
        - {path: spec.kubeadmConfigSpec.**.imagePullPolicy, value: IfNotPresent}
      durations: spec.kubeadmConfigSpec.**.timeoutForControlPlane
    secrets: spec.**.{files,users,bootCommands,preKubeadmCommands,postKubeadmCommands,preRKE2Commands,postRKE2Commands,ignition,discovery,patches,configPatches,strategicPatches,data}
    allows: {rollback: true}
  - {<<: *control-plane, kind: KubeadmControlPlane, allows: {rollback: true, downgrade: patch}}
  - <<: *control-plane
    kind: RKE2ControlPlane
    immutable: [{onceSet: spec.registrationMethod}]
    allows: {rollback: true, downgrade: patch}

  # A cloud's control plane shows no machines, so nothing could tell that a rollback is still safe.
  - <<: *control-plane
    kind: AWSManagedControlPlane
    version: &cloud-version {<<: *control-plane-version, automatic: {cel: "true"}}
    scale: false
    immutable: [{onceSet: "spec.{region,eksClusterName}"}]
    allows: {downgrade: minor}
  - <<: *control-plane
    group: infrastructure.cluster.x-k8s.io
    kind: AzureManagedControlPlane
    version: *cloud-version
    scale: false
    immutable: [{onceSet: "spec.{subscriptionID,resourceGroupName,location}"}]
    allows: {}
  - <<: *control-plane
    group: infrastructure.cluster.x-k8s.io
    kind: GCPManagedControlPlane
    version: *cloud-version
    scale: false
    immutable: [{onceSet: "spec.{project,location,clusterName}"}]
    allows: {}

  - &pool
    group: cluster.x-k8s.io
    kind: MachineDeployment
    role: pool
    scale: true
    generatedLabels: *topology-owned
    links:
      cluster: *cluster-link
      templates: &pool-templates spec.template.spec.{infrastructureRef,bootstrap.configRef}
      entry: metadata.labels["topology.cluster.x-k8s.io/{deployment-name,pool-name}"]
    version: &pool-version {asked: spec.template.spec.version, counts: *version-counts}
    replicas:
      asked: spec.replicas
      current: status.replicas
      autoscaled: metadata.annotations["cluster.x-k8s.io/cluster-api-autoscaler-node-group-{min,max}-size"]
    signals:
      started: &has-nodes status.{readyReplicas,availableReplicas,nodeRefs}
      rolling:
        - status.{conditions,v1beta2.conditions}[type=RollingOut,status=True]
        - cel: has(status.updatedReplicas) && status.updatedReplicas < status.?replicas.orValue(0)
      since: status.{conditions,v1beta2.conditions}[type=RollingOut,status=True].lastTransitionTime
      idle: status.{conditions,v1beta2.conditions}[type=RollingOut,status=False]
      paused: [spec.paused, 'metadata.annotations["cluster.x-k8s.io/paused"]']
      parked:
        - when: spec.{strategy,rollout.strategy}[type=OnDelete]
          reason: its strategy is OnDelete
    edits:
      version: spec.template.spec.version
      rollout:
        - spec.template.spec.{infrastructureRef,bootstrap.configRef}.{name,kind}
        - spec.{template.spec.bootstrap.dataSecretName,template.spec.failureDomain,failureDomains,rolloutAfter,rollout.after}
      scale:
        - spec.replicas
        - metadata.annotations["cluster.x-k8s.io/cluster-api-autoscaler-node-group-{min,max}-size"]
      repair:
        - spec.template.spec.{deletion,nodeDrainTimeout,nodeVolumeDetachTimeout,nodeDeletionTimeout}
        - spec.{paused,strategy,rollout.strategy,deletion,deletePolicy,remediation,progressDeadlineSeconds}
      cosmetic:
        - spec.template.{metadata,spec.infrastructureRef,spec.bootstrap.configRef,spec.readinessGates,spec.minReadySeconds,spec.taints}
        - spec.{selector,minReadySeconds,revisionHistoryLimit,machineNamingStrategy,machineNaming,providerIDList}
    immutable: [{always: spec.clusterName}]
    compare: {zeroCounts: {"*": spec.replicas}}
    allows: {rollback: true, stalledScale: true, patchAhead: true, downgrade: any}
  - <<: *pool
    kind: MachinePool
    version:
      <<: *pool-version
      automatic: spec.template.spec.infrastructureRef[kind={AWS,Azure,GCP}ManagedMachinePool]
    signals:
      started: *has-nodes
      failure: status.failureMessage
      paused: metadata.annotations["cluster.x-k8s.io/paused"]
  - <<: *pool
    kind: MachineSet
    generatedLabels: [topology.cluster.x-k8s.io/owned, cluster.x-k8s.io/deployment-name]
    links:
      cluster: *cluster-link
      templates: *pool-templates
      owner:
        - ref: metadata.ownerReferences[kind=MachineDeployment]
        - &by-deployment {group: cluster.x-k8s.io, kind: MachineDeployment, name: 'metadata.labels["cluster.x-k8s.io/deployment-name"]'}
    signals:
      started: *has-nodes
      parked: [{reason: a MachineSet replaces no machine by itself}]

  - group: cluster.x-k8s.io
    kind: Machine
    role: machine
    generatedLabels: [cluster.x-k8s.io/control-plane, cluster.x-k8s.io/set-name, cluster.x-k8s.io/pool-name]
    links:
      # Owner references come before the labels that hold a hash in place of a long name.
      owner:
        - {group: hypershift.openshift.io, kind: NodePool, name: 'metadata.annotations["hypershift.openshift.io/nodePool"]'}
        - *by-deployment
        - ref: metadata.ownerReferences[controller=true]
        - {group: cluster.x-k8s.io, kind: MachinePool, name: 'metadata.labels["cluster.x-k8s.io/pool-name"]'}
        - {group: cluster.x-k8s.io, kind: MachineSet, name: 'metadata.labels["cluster.x-k8s.io/set-name"]'}
        - {group: cluster.x-k8s.io, kind: Cluster, name: spec.clusterName, when: 'metadata.labels["cluster.x-k8s.io/control-plane"]'}
    version: {asked: spec.version, running: status.nodeInfo.kubeletVersion}
    signals:
      started: status.{nodeRef,nodeInfo}
      node: status.nodeRef.name
      since: status.conditions[type={NodeHealthy,NodeReady},status=True].lastTransitionTime
      failure: status.failureMessage
      trouble:
        - status.{conditions,v1beta2.conditions}[type=Deleting,status=True]
        - status.conditions[type={DrainingSucceeded,VolumeDetachSucceeded},status=False]
        - status.conditions[type={BootstrapConfigReady,BootstrapReady,InfrastructureReady,NodeHealthy,Ready},status={False,Unknown}]
    edits:
      # The edit replaces nothing, but falsifies what the pool is seen to run.
      rollout: spec.{version,infrastructureRef.name,bootstrap.configRef.name}
      cosmetic: spec
