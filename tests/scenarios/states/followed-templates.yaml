# On top of openshift: a node class with two nodes, and the configs of the worker pool.
objects:
  - apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: standard}
    spec: {role: nodes, tags: {team: shop}, amiSelectorTerms: [{alias: al2023@v20260101}]}
  - &claim
    apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata: {name: spot-a, labels: {karpenter.sh/nodepool: spot, zone: a, family: m7}}
    spec: {}
    status: {nodeName: a}
  - {<<: *claim, metadata: {name: spot-b, labels: {karpenter.sh/nodepool: spot, zone: b, family: m7}}}
  - &config
    apiVersion: machineconfiguration.openshift.io/v1
    kind: MachineConfig
    metadata: {name: tuning, labels: {role: worker}}
    spec: {kernelArguments: [nosmt]}
  - {<<: *config, metadata: {name: rendered-1}}
given:
  MachineConfigPool/worker: {spec.machineConfigSelector.matchLabels: {role: worker}}
