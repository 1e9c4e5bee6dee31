# Cluster API's Cluster and ClusterClass.
name: cluster-api-clusters

kinds:
  - kind: Cluster
    extends: cluster-api
    role: cluster
    freeText: spec.topology.**.value
    harmless: spec.topology.{controlPlane,workers.machineDeployments[],workers.machinePools[]}.taints[].value
    # No generatedLabels: a Cluster carries the topology's label too, yet people write it.
    links:
      controlPlane: [{ref: spec.controlPlaneRef}]
      templates: spec.infrastructureRef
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
      failure: status.conditions[type=TopologyReconciled,reason={ReconcileFailed,TopologyReconcileFailed}]
      trouble: status.conditions[type=TopologyReconciled,reason={LifecycleHookBlocking,ClusterClassNotReconciled}]
      paused: [spec.paused, 'metadata.annotations["cluster.x-k8s.io/paused"]']
      parked:
        - when: metadata.annotations["before-upgrade.hook.cluster.cluster.x-k8s.io/*"]
          reason: a before-upgrade hook annotation holds it back
        # From v1.12 the reason is ClusterUpgrading, and only the message names the hook.
        - when: {cel: "status.?conditions.orValue([]).exists(c, c.type == 'TopologyReconciled' && c.?message.orValue('').contains('BeforeClusterUpgrade') && c.message.contains('blocking'))"}
          reason: a BeforeClusterUpgrade hook holds it back
        - when: {cel: "status.?conditions.orValue([]).exists(c, c.type == 'TopologyReconciled' && (c.?reason.orValue('') == 'LifecycleHookBlocking' || c.?message.orValue('').contains('hooks are blocking')))"}
          reason: a lifecycle hook holds it back
    parts:
      - each: spec.topology.workers.machineDeployments[]
        pool: MachineDeployment
        name: name
        class: class
        replicas: replicas
        autoscaled: metadata.annotations["cluster.x-k8s.io/{cluster-api-autoscaler-node-group-max-size,replicas-managed-by}"]
        deferred: metadata.annotations["topology.cluster.x-k8s.io/defer-upgrade"]
        defersRest: metadata.annotations["topology.cluster.x-k8s.io/hold-upgrade-sequence"]
      - each: spec.topology.workers.machinePools[]
        pool: MachinePool
        name: name
        class: class
        replicas: replicas
        autoscaled: metadata.annotations["cluster.x-k8s.io/{cluster-api-autoscaler-node-group-max-size,replicas-managed-by}"]
        deferred: metadata.annotations["topology.cluster.x-k8s.io/defer-upgrade"]
        defersRest: metadata.annotations["topology.cluster.x-k8s.io/hold-upgrade-sequence"]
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
        - metadata.annotations["cluster.x-k8s.io/paused"]
        - spec.paused
        - spec.topology.{controlPlane,workers.machineDeployments[],workers.machinePools[]}.{deletion,nodeDrainTimeout,nodeVolumeDetachTimeout,nodeDeletionTimeout}
        - spec.topology.{controlPlane,workers.machineDeployments[]}.{strategy,rollout.strategy,healthCheck,machineHealthCheck}
        - spec.topology.workers.{machineDeployments,machinePools}[].metadata.annotations["topology.cluster.x-k8s.io/{defer-upgrade,hold-upgrade-sequence}"]
      cosmetic:
        - spec.{controlPlaneRef,infrastructureRef,controlPlaneEndpoint,availabilityGates,topology.rolloutAfter}
        - spec.topology.{controlPlane,workers.machineDeployments[],workers.machinePools[]}.{metadata,minReadySeconds,readinessGates,taints}
    effects:
      fields:
        - {path: "spec.topology.{controlPlane,workers.machineDeployments[]}.rollout.after", reach: older}
        - {path: spec.clusterNetwork, reach: controlPlane}
    immutable:
      - neverRemoved: spec.{topology,controlPlaneRef,infrastructureRef}
      - always: spec.topology.{class,classRef.name}
        when: {cel: "!has(spec.topology)"}
        unless: metadata.annotations["unsafe.topology.cluster.x-k8s.io/disable-update-class-name-check"]
        advice: set the annotation unsafe.topology.cluster.x-k8s.io/disable-update-class-name-check in the same edit
    compare:
      zeroCounts: {"*": "spec.topology.**.{value,replicas}"}
      zeroIsAbsent: spec
      unordered:
        - spec.topology.{variables,workers.machineDeployments,workers.machinePools}
        - spec.topology.**.variables.overrides
    allows: {rollback: true, downgrade: patch}

  - kind: ClusterClass
    extends: cluster-api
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
      - each: spec.patches[]
        pool: MachineDeployment
        name: definitions[].selector.matchResources.machineDeploymentClass.names[]
        unless: [external, "definitions[].selector.matchResources.{controlPlane,infrastructureCluster}"]
      - each: spec.patches[]
        pool: MachinePool
        name: definitions[].selector.matchResources.machinePoolClass.names[]
        unless: [external, "definitions[].selector.matchResources.{controlPlane,infrastructureCluster}"]
      - each: spec.patches[].definitions[]
        pool: MachineDeployment
        name: selector.matchResources.machineDeploymentClass.names[]
        unless: selector.matchResources.{controlPlane,infrastructureCluster}
      - each: spec.patches[].definitions[]
        pool: MachinePool
        name: selector.matchResources.machinePoolClass.names[]
        unless: selector.matchResources.{controlPlane,infrastructureCluster}
    # A patch can write bootstrap files and commands.
    freeText: ["{spec,status}.variables.**.{default,example}", "spec.patches[].external.settings"]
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
      zeroIsAbsent: spec
      switches: spec.{patches,variables}.**.{value,default}
      unordered: spec.{variables,workers.machineDeployments,workers.machinePools}
