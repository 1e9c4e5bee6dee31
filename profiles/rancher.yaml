# The RKE2 and k3s clusters that Rancher provisions. Rancher writes each one's Cluster API objects
# from these, under the account that cluster-api/bases.yaml lists.
name: rancher
marks:
  restoreLabel: velero.io/restore-name

kinds:
  # Without rkeConfig it is imported or hosted. It then has no control plane here, and never starts.
  - group: provisioning.cattle.io
    kind: Cluster
    role: cluster
    links:
      controlPlane: [{group: rke.cattle.io, kind: RKEControlPlane, name: metadata.name, when: spec.rkeConfig}]
      templates: spec.rkeConfig.machinePools[].machineConfigRef
    version:
      asked: {cel: "has(spec.rkeConfig) ? spec.?kubernetesVersion.orValue('') : ''"}
    signals:
      started: {cel: "has(spec.rkeConfig) && (status.?ready.orValue(false) || !status.?conditions.orValue([]).exists(c, c.type == 'Provisioned' && c.status != 'True'))"}
      # It shows for any change, so it proves no upgrade.
      rolling: status.conditions[type=Updated,status=Unknown]
      since: status.conditions[type=Updated,status=Unknown].lastUpdateTime
      failure: status.conditions[type=Updated,status=False]
      trouble: status.conditions[type=Updated,status=Unknown]
    parts:
      - each: spec.rkeConfig.machinePools[]
        pool: MachineDeployment
        name: name
        replicas: [quantity, {cel: "1"}]
        autoscaled: autoscalingMaxSize
        roles: {etcd: etcdRole, control plane: controlPlaneRole}
    edits:
      version: spec.kubernetesVersion
      rollout:
        - spec.{agentEnvVars,defaultPodSecurityAdmissionConfigurationTemplateName,localClusterAuthEndpoint}
        - spec.rkeConfig.{etcd,machineGlobalConfig,machineSelectorConfig,machineSelectorFiles,registries,networking,provisionGeneration,rotateCertificates,rotateEncryptionKeys}
        - spec.rkeConfig.machinePools[].{machineConfigRef,userdata,labels,taints,etcdRole,controlPlaneRole,workerRole,machineOS}
      scale: spec.rkeConfig.machinePools[].{quantity,autoscalingMinSize,autoscalingMaxSize}
      repair:
        - spec.rkeConfig.{upgradeStrategy,etcdSnapshotCreate,etcdSnapshotRestore}
        - spec.rkeConfig.machinePools[].{paused,rollingUpdate,drainBeforeDelete,drainBeforeDeleteTimeout,nodeStartupTimeout,unhealthyNodeTimeout,maxUnhealthy,unhealthyRange}
      # This takes in a pool that is added or removed.
      cosmetic: spec
    effects:
      fields:
        # Restoring a snapshot of etcd puts its version back in the same edit.
        - path: spec.kubernetesVersion
          reach: none
          unless:
            cel: >-
              spec.?rkeConfig.?etcdSnapshotRestore.?name.orValue('') == '' ||
              spec.?rkeConfig.?etcdSnapshotRestore == oldSpec.?rkeConfig.?etcdSnapshotRestore
    immutable:
      - presence: spec.rkeConfig
      - always: spec.rkeConfig.dataDirectories.{k8sDistro,provisioning}
        onceSet: spec.rkeConfig.dataDirectories.systemAgent
        when: spec.rkeConfig
    compare:
      zeroCounts: {"*": "spec.rkeConfig.{machinePools[].quantity,machineGlobalConfig,machineSelectorConfig[].config}"}
      zeroIsAbsent: spec
      unordered: spec.rkeConfig.machinePools
    secrets: spec.{agentEnvVars,rkeConfig.machineGlobalConfig,rkeConfig.machineSelectorConfig,rkeConfig.chartValues,rkeConfig.additionalManifest}
    allows: {downgrade: any}

  # Rancher names a pool's machine template by a hash of this object, which has its fields at the top.
  - group: rke-machine-config.cattle.io
    kind: "*Config"
    role: template
    edits: {rollout: "**", cosmetic: "**.common"}
    effects: {followed: true}
    compare: {defaults: [{path: "**", value: ""}]}
    freeText: "**"
    harmless: [apiVersion, kind, "**.{instanceType,size,flavorName,ami,image,imageName,cloneFrom,region,zone,cpuCount,memorySize,diskSize,rootSize}"]

  # Nodes are upgraded where they stand, and appliedSpec is written when the last is done.
  - group: rke.cattle.io
    kind: RKEControlPlane
    role: controlPlane
    version: {asked: spec.kubernetesVersion, running: status.appliedSpec.kubernetesVersion}
    signals:
      since: status.conditions[type=Reconciled,status=Unknown].lastUpdateTime
      failure: status.conditions[type=Reconciled,status=False]
      trouble: status.conditions[type=Reconciled,status=Unknown]
    edits: {cosmetic: spec}
    # It stands for all the cluster's nodes, and counts none of them.
    effects: {doubt: Rancher decides which nodes it updates or makes anew}
    allows: {downgrade: any}
    secrets: "{spec,status.appliedSpec}.{agentEnvVars,machineGlobalConfig,machineSelectorConfig,chartValues,additionalManifest}"
