# The AKS clusters and agent pools of Azure Service Operator.
name: azure-service-operator
controllers:
  - system:serviceaccount:azureserviceoperator-system:azureserviceoperator-default
  - system:serviceaccount:capz-system:azureserviceoperator-default
marks:
  restoreLabel: velero.io/restore-name

bases:
  aso-aks:
    group: containerservice.azure.com
    version: {automatic: {cel: "true"}}
    signals:
      upgrading: status[provisioningState=Upgrading]
      since: status.conditions[type=Ready,status=False].lastTransitionTime
      failure: status.conditions[type=Ready,status=False,severity={Error,Warning}]
    edits: {cosmetic: spec}
    effects:
      takesMachines: {cel: "metadata.?annotations[?'serviceoperator.azure.com/reconcile-policy'].orValue('manage') == 'manage'"}
    # Putting back a version that Azure has refused is the fix.
    allows: {queuedEdits: true, rollback: true}

kinds:
  - kind: ManagedCluster
    extends: aso-aks
    role: cluster
    version: {asked: spec.kubernetesVersion, running: status.currentKubernetesVersion}
    edits: {version: spec.kubernetesVersion}
    immutable: [{onceSet: "spec.{azureName,owner}", when: status.id}]

  - kind: ManagedClustersAgentPool
    extends: aso-aks
    role: pool
    links:
      cluster: [{group: containerservice.azure.com, kind: ManagedCluster, name: spec.owner.name}]
    version: {asked: spec.orchestratorVersion, running: status.currentOrchestratorVersion}
    replicas: {asked: spec.count, current: status.count}
    signals:
      rolling: status[provisioningState=UpgradingNodeImageVersion]
    edits:
      version: spec.orchestratorVersion
      rollout: spec.{osSKU,enableFIPS,securityProfile}
      scale: spec.{count,minCount,maxCount,enableAutoScaling}
      repair: spec.upgradeSettings
    immutable:
      - {onceSet: "spec.{azureName,owner}", when: status.id}
      # The operator accepts these, and Azure then answers PropertyChangeNotAllowed.
      - whileSet: spec.{vmSize,osType,osDiskSizeGB,osDiskType,maxPods,scaleSetPriority,kubeletConfig,linuxOSConfig}
        when: [status.id, status.currentOrchestratorVersion, {cel: "!has(status.conditions)"}]
        observed: {spec: status}
      - whileSet: spec.{vnetSubnetReference,podSubnetReference}
        # The status spells these otherwise, so any edit passes once Azure has refused one.
        when: status.conditions[type=Ready,status=True]
    compare:
      zeroCounts: {"*": "spec.{count,minCount,maxCount}"}
    allows: {stalledScale: true}
