# Platforms that hash their settings tell a zero from no value.
- {name: an unencrypted volume spelled out, state: &hosted [hypershift], edit: {NodePool/workers-1: {spec.platform.aws.rootVolume.encrypted: false}}, verdict: allow, plan: ["replace 3 workers-1: spec.platform.aws.rootVolume.encrypted changes"]}
- {name: a zero that is known to be no value, state: *hosted, edit: {NodePool/workers-1: {spec.platform.aws.rootVolume.iops: 0}}, verdict: allow, plan: []}
- {name: a zero that no profile knows, state: *hosted, edit: {NodePool/workers-1: {spec.platform.aws.hibernation: false}}, verdict: allow, plan: ["may-replace 3 workers-1: spec.platform.aws.hibernation changes (its platform may take false for no value)"]}
- {name: an empty list of taints, state: &drift [openshift, followed-templates], edit: {NodePool/spot: {spec.template.spec.taints: []}}, verdict: allow, plan: ["replace 2 spot: spec.template.spec.taints changes"]}
- {name: default metadata options, state: *drift, edit: {EC2NodeClass/standard: {spec.metadataOptions: {httpTokens: required, httpPutResponseHopLimit: 1}}}, verdict: allow, plan: []}
- {name: one subnet fewer, state: *drift, given: {EC2NodeClass/standard: {spec.subnetSelectorTerms: [{id: a}, {id: b}]}}, edit: {EC2NodeClass/standard: {spec.subnetSelectorTerms: [{id: a}]}}, verdict: allow, plan: ["may-replace 2 spot: spec.subnetSelectorTerms[1] changes (nodes are replaced only if AWS resolves the terms otherwise than before)"]}
- name: a requirement under a deprecated label
  state: *drift
  given: {NodeClaim/spot-a: {metadata.labels: {topology.kubernetes.io/zone: a}}, NodeClaim/spot-b: {metadata.labels: {topology.kubernetes.io/zone: b}}}
  edit: {NodePool/spot: {spec.template.spec.requirements.2: {key: failure-domain.beta.kubernetes.io/zone, operator: NotIn, values: [a]}}}
  verdict: allow
  plan: ["replace 1 spot: spec.template.spec.requirements[2] changes"]
- {name: a template under a budget of zero, state: *drift, given: &zero {NodePool/spot: {spec.disruption.budgets: [{nodes: "0"}]}}, edit: {NodePool/spot: {spec.template.metadata.labels.team: shop}}, verdict: allow, plan: []}
- name: raising that budget in a freeze
  state: *drift
  given: {<<: *zero, NodeClaim/spot-a: {status.conditions: [{type: Drifted, status: "True", lastTransitionTime: "2026-03-01T00:00:00Z"}]}}
  policy: {freezes: [{from: "2026-03-01T00:00:00Z", until: "2026-03-09T00:00:00Z", reason: release week}]}
  edit: {NodePool/spot: {spec.disruption.budgets.0.nodes: 10%}}
  verdict: deny
  rules: [change-freeze]
  plan: ["replace 1 spot: its rollout goes on"]

# What HyperShift writes into its nodes' config.
- name: a release behind a proxy
  state: *hosted
  given: {HostedCluster/prod: {spec.configuration.proxy.httpsProxy: "http://proxy.example"}}
  edit: &release {HostedCluster/prod: {spec.release.image: "registry.example/release:4.15.40-multi"}}
  verdict: allow
  plan: ["replace 3 workers-1: spec.release.image changes", "replace 3 workers-2: spec.release.image changes"]
- {name: a release where noProxy covers the API, state: *hosted, given: {HostedCluster/prod: {spec.configuration.proxy: {httpsProxy: "http://proxy.example", noProxy: "a.example,172.20.0.1"}}}, edit: *release, verdict: allow, plan: []}
- name: a release where noProxy may cover the API
  state: *hosted
  given: {HostedCluster/prod: {spec.configuration.proxy: {httpsProxy: "http://proxy.example", noProxy: .example}}, NodePool/workers-2: null}
  edit: *release
  verdict: allow
  plan: ["may-replace 3 workers-1: spec.release.image changes (its nodes run the control plane operator's image, unless noProxy covers the API's address)"]
- {name: a TLS profile over older pools, state: *hosted, edit: &tls {HostedCluster/prod: {spec.configuration.apiServer.tlsSecurityProfile.type: Modern}}, verdict: allow, plan: []}
- name: a TLS profile over a pool that takes it
  state: *hosted
  given:
    HostedCluster/prod: {spec.release.image: "registry.example/release:4.23.1", status.version.history.0.version: 4.23.1}
    NodePool/workers-1: {spec.release.image: "registry.example/release:4.23.1", status.version: 4.23.1}
  edit: *tls
  verdict: allow
  plan: ["replace 3 workers-1: spec.configuration.apiServer.tlsSecurityProfile.type changes"]
- name: public addresses spare a pool that is updated in place
  state: [hypershift, hypershift-in-place]
  edit: {HostedCluster/prod: {metadata.annotations: {hypershift.openshift.io/aws-machine-public-ips: "true"}}}
  verdict: allow
  plan: ['replace 3 workers-2: metadata.annotations["hypershift.openshift.io/aws-machine-public-ips"] changes']
- name: the image that the operator had picked
  state: *hosted
  given: {NodePool/workers-1: {status.conditions.1: {type: ValidPlatformImage, status: "True", message: Bootstrap AMI is "ami-1"}}}
  edit: {NodePool/workers-1: {spec.platform.aws.ami: ami-1}}
  verdict: allow
  plan: []
- {name: the same release for one architecture, state: *hosted, edit: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.14-x86_64"}}, verdict: allow, plan: ["replace 3 workers-1: spec.release.image changes"]}
- name: a config under another name
  state: *hosted
  given: {NodePool/workers-1: {spec.config: [{name: a}]}}
  edit: {NodePool/workers-1: {spec.config: [{name: b}]}}
  verdict: allow
  plan: ["may-replace 3 workers-1: spec.config[b] changes; spec.config[a] changes (only the content of these ConfigMaps counts, and it may be the same)"]
- name: a strategy that stops the operator
  state: *hosted
  given: {NodePool/workers-1: {spec.management.replace.rollingUpdate: {maxSurge: 1}}}
  edit: {NodePool/workers-1: {spec.management.replace.rollingUpdate: null}}
  verdict: warn
  rules: [immutable-change]

# Rancher's version goes back only with a snapshot of etcd.
- {name: Rancher's old version in mid-upgrade, state: [rancher], given: &raised {Cluster/lab: {spec.kubernetesVersion: v1.33.1+rke2r1}, RKEControlPlane/lab: {spec.kubernetesVersion: v1.33.1+rke2r1}}, edit: {Cluster/lab: {spec.kubernetesVersion: v1.32.9+rke2r1}}, verdict: deny, rules: [cluster-upgrading]}
- {name: the same with a restore, state: [rancher], given: *raised, edit: {Cluster/lab: {spec.kubernetesVersion: v1.32.9+rke2r1, spec.rkeConfig.etcdSnapshotRestore: {name: before, generation: 1}}}, verdict: allow}
- name: a machine config replaces the pools that name it
  state: [rancher, rancher-config]
  edit: {Amazonec2Config/a: {instanceType: large}}
  verdict: allow
  plan: ["replace 3 lab: instanceType changes"]
- {name: a machine config's key in mid-upgrade, state: [rancher, rancher-config], given: *raised, edit: {Amazonec2Config/a: {sshKeyContents: second-secret}}, verdict: deny, rules: [template-in-use]}

# Unknown is not "no machine".
- {name: a cluster's field that no profile knows, state: *hosted, given: {NodePool/workers-2: null}, edit: {HostedCluster/prod: {spec.nodeRuntime: new}}, verdict: allow, plan: ["may-replace 3 workers-1: spec.nodeRuntime changes (no profile says whether that replaces machines)"]}
- {name: a cluster's field that no node reads, state: *hosted, edit: {HostedCluster/prod: {spec.configuration.scheduler.profile: NoScoring}}, verdict: allow, plan: []}
