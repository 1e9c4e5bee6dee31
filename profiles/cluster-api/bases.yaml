# What the kinds of Cluster API and its providers have in common. Throughout this folder, a field
# that v1beta1 and v1beta2 spell differently is listed both ways.
name: cluster-api
controllers:
  - system:serviceaccount:capi-system:capi-manager
  - system:serviceaccount:cattle-capi-system:capi-manager
  - system:serviceaccount:cattle-turtles-system:rancher-turtles-manager
  - system:serviceaccount:rancher-turtles-system:rancher-turtles-manager
  # Rancher's own Cluster API, and Rancher, which writes pools from a cluster that was already judged.
  - system:serviceaccount:cattle-provisioning-capi-system:capi-manager
  - system:serviceaccount:cattle-system:rancher
  - system:serviceaccount:k0smotron:k0smotron-controller-manager
  # Copies a class that was already judged into other namespaces. The account that installs
  # Tanzu's class carries a person's values, so it is judged.
  - system:serviceaccount:tkg-system:object-propagation-controller-manager-sa

bases:
  cluster-api:
    group: cluster.x-k8s.io
    marks:
      probeAnnotation: topology.cluster.x-k8s.io/dry-run
      moveAnnotation: clusterctl.cluster.x-k8s.io/delete-for-move
      restoreLabel: velero.io/restore-name
      foreignAnnotations: [hypershift.openshift.io/nodePool, hypershift.openshift.io/cluster]

  # A topology may generate it.
  generated:
    extends: cluster-api
    generatedLabels: [topology.cluster.x-k8s.io/owned]
    freeText: spec.**.{kubeadmConfigSpec,controlPlaneConfig,serverConfig,agentConfig,privateRegistriesConfig,k0sConfigSpec,k0sConfig,kthreesConfigSpec,extraArgs,extraEnvs}
    harmless:
      - spec.**.{format,imagePullPolicy,encoding,serverConfig.cni}
      - spec.**.{kubeletExtraArgs,extraArgs}.{max-pods,cloud-provider,cgroup-driver,feature-gates,eviction-hard,kube-reserved,system-reserved,audit-log-maxage,profiling,v}
      - spec.**.{kubeletExtraArgs,extraArgs}[name={max-pods,cloud-provider,cgroup-driver,feature-gates,eviction-hard,kube-reserved,system-reserved,audit-log-maxage,profiling,v}]
    links:
      cluster:
        - group: cluster.x-k8s.io
          kind: Cluster
          name: [spec.clusterName, 'metadata.labels["cluster.x-k8s.io/cluster-name"]']

  # A template that can be edited in place.
  template:
    extends: generated
    group: infrastructure.cluster.x-k8s.io
    role: template
    links:
      cluster: [{group: cluster.x-k8s.io, kind: Cluster, name: 'metadata.labels["cluster.x-k8s.io/cluster-name"]'}]
    edits: {rollout: spec, classRollout: spec.template.metadata}
    # Providers compare Go structs. Each kind lists the pointers, whose zero is a value.
    compare: {zeroIsAbsent: spec}
    secrets: spec.**.{files,users,bootCommands,preKubeadmCommands,postKubeadmCommands,preRKE2Commands,postRKE2Commands,preBootstrapCommands,postBootstrapCommands,ignition,discovery,configPatches,strategicPatches,data,customVMXKeys,additionalMetadata,serverMetadata,protectedSettings}

  # A template that is replaced, never edited.
  fixed-template:
    extends: template
    immutable: [{always: spec.template.spec}]

  # The same, where not even the metadata of what it makes may change.
  wholly-fixed-template:
    extends: template
    immutable: [{always: spec}]

  # The provider's half of a MachinePool.
  pool-half:
    extends: generated
    group: infrastructure.cluster.x-k8s.io
    role: pool
    partOfPool: true
    links:
      cluster: [{group: cluster.x-k8s.io, kind: Cluster, name: 'metadata.labels["cluster.x-k8s.io/cluster-name"]'}]
    edits: {cosmetic: "spec.{providerID,providerIDList}"}
    allows: {stalledScale: true}

  # The same for an EKS, AKS or GKE node group.
  managed-pool:
    extends: pool-half
    edits:
      rollout: spec.{amiVersion,awsLaunchTemplate,instanceType,machineType,imageType,diskType,diskSizeGb,diskSizeGB}
      scale: spec.scaling
      repair: spec.{updateConfig,management,nodeRepairConfig,upgradeSettings}
      cosmetic: spec.{providerIDList,labels,nodeLabels,kubernetesLabels,taints,kubernetesTaints,additionalTags,additionalLabels}
