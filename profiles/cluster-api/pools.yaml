# Cluster API's pools and their machines.
name: cluster-api-pools

kinds:
  - kind: MachineDeployment
    extends: generated
    role: pool
    scale: true
    links:
      templates: spec.template.spec.{infrastructureRef,bootstrap.configRef}
      owner:
        - {group: hypershift.openshift.io, kind: NodePool, name: 'metadata.annotations["hypershift.openshift.io/nodePool"]'}
      entry: metadata.labels["topology.cluster.x-k8s.io/{deployment-name,pool-name}"]
    version:
      asked: spec.template.spec.version
      counts: {each: "status.{versions,v1beta2.versions}[]", version: version, ready: replicas}
    replicas:
      asked: spec.replicas
      current: status.replicas
      autoscaled: metadata.annotations["cluster.x-k8s.io/cluster-api-autoscaler-node-group-{min,max}-size"]
      external:
        cel: metadata.?annotations[?'cluster.x-k8s.io/replicas-managed-by'].orValue('false') != 'false'
    signals:
      started: status.{readyReplicas,availableReplicas,nodeRefs}
      rolling:
        - status.{conditions,v1beta2.conditions}[type=RollingOut,status=True]
        - cel: has(status.updatedReplicas) && status.updatedReplicas < status.?replicas.orValue(0)
      since: status.{conditions,v1beta2.conditions}[type=RollingOut,status=True].lastTransitionTime
      unready: status.{conditions,v1beta2.conditions}[type={Available,Ready,InfrastructureReady,BootstrapReady,BootstrapConfigReady,ReplicasReady},status=False].lastTransitionTime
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
        - metadata.annotations["cluster.x-k8s.io/paused"]
        - spec.template.spec.{deletion,nodeDrainTimeout,nodeVolumeDetachTimeout,nodeDeletionTimeout}
        - spec.{paused,strategy,rollout.strategy,deletion,deletePolicy,remediation,progressDeadlineSeconds}
      cosmetic:
        - spec.template.{metadata,spec.infrastructureRef,spec.bootstrap.configRef,spec.readinessGates,spec.minReadySeconds,spec.taints}
        - spec.{selector,minReadySeconds,revisionHistoryLimit,machineNamingStrategy,machineNaming,providerIDList}
    effects:
      fields:
        - {path: "spec.{rolloutAfter,rollout.after}", reach: older}
    immutable: [{always: spec.clusterName}]
    compare: {zeroCounts: {"*": spec.replicas}}
    allows: {rollback: true, stalledScale: true, patchAhead: true, downgrade: any}

  - kind: MachinePool
    extends: MachineDeployment
    effects:
      doubt: its provider decides
      fields:
        # The controller copies this from the bootstrap config, over anything else.
        - {path: spec.template.spec.bootstrap.dataSecretName, reach: none, when: spec.template.spec.bootstrap.configRef}
    version:
      automatic: spec.template.spec.infrastructureRef[kind={AWS,Azure,AzureASO,GCP}ManagedMachinePool]
      minorOnly: spec.template.spec.infrastructureRef[kind=AWSManagedMachinePool]
    signals:
      rolling: null
      since: null
      idle: null
      parked: null
      failure: status.failureMessage
      paused: metadata.annotations["cluster.x-k8s.io/paused"]

  - kind: MachineSet
    extends: MachineDeployment
    generatedLabels: [inherited, cluster.x-k8s.io/deployment-name]
    links:
      entry: null
      owner:
        - ref: metadata.ownerReferences[kind=MachineDeployment]
        - {group: cluster.x-k8s.io, kind: MachineDeployment, name: 'metadata.labels["cluster.x-k8s.io/deployment-name"]'}
        - inherited
    signals:
      # HyperShift updates a set's nodes in place, and notes here what they have and what they are to get.
      rolling:
        cel: >-
          metadata.?annotations[?'hypershift.openshift.io/nodePoolTargetConfigVersion'] !=
          metadata.?annotations[?'hypershift.openshift.io/nodePoolCurrentConfigVersion']
      since: null
      idle: null
      paused: null
      parked: [{reason: a MachineSet replaces no machine by itself}]

  - kind: Machine
    extends: cluster-api
    role: machine
    generatedLabels: [cluster.x-k8s.io/control-plane, cluster.x-k8s.io/set-name, cluster.x-k8s.io/pool-name]
    links:
      # Owner references come before the labels that hold a hash in place of a long name.
      owner:
        - {group: hypershift.openshift.io, kind: NodePool, name: 'metadata.annotations["hypershift.openshift.io/nodePool"]'}
        - {group: cluster.x-k8s.io, kind: MachineDeployment, name: 'metadata.labels["cluster.x-k8s.io/deployment-name"]'}
        - ref: metadata.ownerReferences[controller=true]
        - {group: cluster.x-k8s.io, kind: MachinePool, name: 'metadata.labels["cluster.x-k8s.io/pool-name"]'}
        - {group: cluster.x-k8s.io, kind: MachineSet, name: 'metadata.labels["cluster.x-k8s.io/set-name"]'}
        - {group: cluster.x-k8s.io, kind: Cluster, name: spec.clusterName, when: 'metadata.labels["cluster.x-k8s.io/control-plane"]'}
    version: {asked: spec.version, running: status.nodeInfo.kubeletVersion}
    signals:
      started: status.{nodeRef,nodeInfo}
      node: status.nodeRef.name
      rolling: status.{conditions,v1beta2.conditions}[type=UpToDate,status=False]
      upgrading:
        - status.{conditions,v1beta2.conditions}[type=Updating,status=True]
        - metadata.annotations["in-place-updates.internal.cluster.x-k8s.io/update-in-progress"]
      since: status.conditions[type={NodeHealthy,NodeReady},status=True].lastTransitionTime
      finished: status.{conditions,v1beta2.conditions}[type=Updating,status=False].lastTransitionTime
      failure: status.failureMessage
      trouble:
        - status.{conditions,v1beta2.conditions}[type=Deleting,status=True]
        - status.conditions[type={DrainingSucceeded,VolumeDetachSucceeded},status=False]
        - status.conditions[type={BootstrapConfigReady,BootstrapReady,InfrastructureReady,NodeHealthy,Ready},status={False,Unknown}]
    edits:
      # The edit replaces nothing, but falsifies what the pool is seen to run.
      rollout: spec.{version,infrastructureRef.name,bootstrap.configRef.name}
      cosmetic: spec
