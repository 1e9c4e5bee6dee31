- name: another resource pool on Tanzu
  state: [tanzu]
  edit: {VSphereMachineTemplate/default-worker: {spec.template.spec: {resourcePool: /dc0/host/b/Resources, storagePolicyName: ""}}}
  verdict: deny
  rules: [immutable-change]
- name: differences that are hard to see
  state: [tanzu]
  edit: {VSphereMachineTemplate/default-worker: {spec.template.spec: {template: "", numCPUs: 4, folder: "this immutable field\e[2J"}}}
  verdict: deny
  rules: [immutable-change]
- name: empty values and defaults
  state: [tanzu]
  edit: {VSphereMachineTemplate/default-worker: {spec.template.spec: {storagePolicyName: "", diskGiB: 0, powerOffMode: null}, spec.template.spec.network.devices.0.dhcp6: false}}
  verdict: allow
- {name: a zero that counts in v1beta2, state: [standalone], edit: {VSphereMachineTemplate/spare: {spec.template.spec.network.devices.0.dhcp6: false}}, verdict: deny, rules: [immutable-change]}
- {name: a clone that a topology owns, state: [topology], edit: {VSphereMachineTemplate/md-0-clone: {spec.template.spec.numCPUs: 4}}, verdict: deny, rules: [immutable-change]}
- {name: a template's own metadata, state: [tanzu], edit: {VSphereMachineTemplate/default-worker: {metadata.labels: {team: shop}}}, verdict: allow}
- {name: setting AWS metadata options, state: [providers], edit: {AWSMachineTemplate/bare: {spec.template.spec.instanceMetadataOptions.httpTokens: required}}, verdict: allow}
- {name: changing AWS metadata options, state: [providers], edit: {AWSMachineTemplate/set: {spec.template.spec.instanceMetadataOptions.httpTokens: optional}}, verdict: deny, rules: [immutable-change]}
- {name: an empty AWS key name, state: [providers], edit: {AWSMachineTemplate/bare: {spec.template.spec.sshKeyName: ""}}, verdict: deny, rules: [immutable-change]}
- {name: setting an Azure key, state: [providers], edit: {AzureMachineTemplate/bare: {spec.template.spec.sshPublicKey: a2V5}}, verdict: allow}
- {name: an Azure size, state: [providers], edit: {AzureMachineTemplate/bare: {spec.template.spec.vmSize: large}}, verdict: deny, rules: [immutable-change]}
- {name: OpenStack address pairs, state: [providers], edit: {OpenStackMachineTemplate/bare: {spec.template.spec.ports.0.allowedAddressPairs: [{ipAddress: 10.0.0.9}]}}, verdict: allow}
- {name: an OpenStack port, state: [providers], edit: {OpenStackMachineTemplate/bare: {spec.template.spec.ports.0.description: other}}, verdict: deny, rules: [immutable-change]}
- {name: a GCP template's metadata, state: [providers], edit: {GCPMachineTemplate/bare: {spec.template.metadata.labels: {a: b}}}, verdict: deny, rules: [immutable-change]}
- {name: a Metal3 template, state: [providers], edit: {Metal3MachineTemplate/bare: {spec.template.spec.image.url: other}}, verdict: allow}
- {name: dropping former kubeadm defaults, state: [providers], edit: {KubeadmControlPlaneTemplate/bare: {spec.template.spec: {kubeadmConfigSpec: null, rollout: null}}}, verdict: allow}
- {name: another kubeadm format, state: [providers], edit: {KubeadmControlPlaneTemplate/bare: {spec.template.spec.kubeadmConfigSpec.format: ignition}}, verdict: deny, rules: [immutable-change]}
- {name: a NodePool's architecture, state: [hypershift], edit: {NodePool/workers-1: {spec.arch: arm64}}, verdict: deny, rules: [immutable-change]}
- name: the HostedCluster fields that its CRD lets through
  state: [hypershift]
  edit:
    HostedCluster/prod:
      spec: {fips: true, auditWebhook: {name: audit}, networking: {networkType: Calico, machineNetwork: null}}
      spec.platform.aws: {region: eu-west-1, rolesRef: {storageARN: "arn:other"}}
  verdict: deny
  rules: [immutable-change]
- {name: a HostedCluster's first cluster id, state: [hypershift], edit: {HostedCluster/prod: {spec.clusterID: abc}}, verdict: allow}
- {name: a HostedCluster's second infra id, state: [hypershift], edit: {HostedCluster/prod: {spec.infraID: other}}, verdict: deny, rules: [immutable-change]}
- {name: another encryption key, state: [hypershift], edit: {HostedCluster/prod: {spec.secretEncryption.aescbc.activeKey.name: key-2}}, verdict: allow}
- {name: no encryption, state: [hypershift], edit: {HostedCluster/prod: {spec.secretEncryption: null}}, verdict: deny, rules: [immutable-change]}
- {name: services on AWS, state: [hypershift], edit: &services {HostedCluster/prod: {spec.services.0.servicePublishingStrategy.type: Route}}, verdict: deny, rules: [immutable-change]}
- {name: services on IBM Cloud, state: [hypershift], given: {HostedCluster/prod: {spec.platform.type: IBMCloud}}, edit: *services, verdict: allow}
- {name: a first launch template, state: [providers], edit: &launch {AWSManagedMachinePool/plain: {spec.awsLaunchTemplate.instanceType: large}}, verdict: deny, rules: [immutable-change]}
- {name: another launch template, state: [providers], given: {AWSManagedMachinePool/plain: {spec.awsLaunchTemplate.instanceType: small}}, edit: *launch, verdict: allow}
- {name: spot instances switched on by an empty block, state: [providers], edit: {AWSMachineTemplate/bare: {spec.template.spec.spotMarketOptions: {}}}, verdict: deny, rules: [immutable-change]}
- {name: another empty block, state: [providers], edit: {AWSMachineTemplate/bare: {spec.template.spec.cloudInit: {}}}, verdict: allow}
- {name: an empty launch template, state: [managed], edit: {AWSManagedMachinePool/eks: {spec.awsLaunchTemplate: {}}}, verdict: deny, rules: [immutable-change]}
- name: the same time in another spelling
  state: [providers]
  given: &five-minutes {KubeadmControlPlaneTemplate/bare: {spec.template.spec.machineTemplate.nodeDrainTimeout: 5m0s}}
  edit: {KubeadmControlPlaneTemplate/bare: {spec.template.spec.machineTemplate.nodeDrainTimeout: 300s}}
  verdict: allow
- {name: another time, state: [providers], given: *five-minutes, edit: {KubeadmControlPlaneTemplate/bare: {spec.template.spec.machineTemplate.nodeDrainTimeout: 6m}}, verdict: deny, rules: [immutable-change]}
- {name: switching audit forwarding on, state: [hypershift], edit: {HostedCluster/prod: {spec.auditWebhook.name: audit}}, verdict: allow}
- {name: an empty tag on AWS, state: [providers], edit: {AWSMachineTemplate/bare: {spec.template.spec.additionalTags.team: ""}}, verdict: deny, rules: [immutable-change]}
- {name: an empty map of tags on AWS, state: [providers], edit: {AWSMachineTemplate/bare: {spec.template.spec.additionalTags: {}}}, verdict: allow}
- {name: an empty list of kubeadm taints, state: [providers], edit: {KubeadmControlPlaneTemplate/bare: {spec.template.spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.taints: []}}, verdict: deny, rules: [immutable-change]}
- name: an Azure subnet in its newer place
  state: [providers]
  given: {AzureMachineTemplate/bare: {spec.template.spec.subnetName: nodes}}
  edit: {AzureMachineTemplate/bare: {spec.template.spec: {subnetName: null, networkInterfaces: [{subnetName: nodes}]}}}
  verdict: allow
- name: another Azure subnet in the newer place
  state: [providers]
  given: {AzureMachineTemplate/bare: {spec.template.spec.subnetName: nodes}}
  edit: {AzureMachineTemplate/bare: {spec.template.spec: {subnetName: null, networkInterfaces: [{subnetName: other}]}}}
  verdict: deny
  rules: [immutable-change]
- name: a NodePool's configs in another order, in mid-upgrade
  state: [hypershift, hypershift-pool-upgrading]
  given: {NodePool/workers-1: {spec.config: [{name: a}, {name: b}]}}
  edit: {NodePool/workers-1: {spec.config: [{name: b}, {name: a}]}}
  verdict: allow
