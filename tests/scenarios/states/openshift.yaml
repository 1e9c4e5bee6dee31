# An OpenShift cluster that is settled on 4.17.9, with one pool of each kind that follows it.
objects:
  - apiVersion: config.openshift.io/v1
    kind: ClusterVersion
    metadata: {name: version}
    spec: {channel: stable-4.17}
    status:
      desired: {version: 4.17.9, image: "registry.example/release@sha256:9"}
      history: [{state: Completed, version: 4.17.9, image: "registry.example/release@sha256:9", completionTime: "2026-01-05T09:00:00Z"}]
  - apiVersion: machineconfiguration.openshift.io/v1
    kind: MachineConfigPool
    metadata: {name: worker}
    spec: {configuration: {name: rendered-1}, nodeSelector: {matchLabels: {role: worker}}}
    status: {configuration: {name: rendered-1}, machineCount: 3, updatedMachineCount: 3}
  - apiVersion: machine.openshift.io/v1beta1
    kind: MachineSet
    metadata: {name: zone-a, namespace: openshift-machine-api}
    spec: {replicas: 3, template: {spec: {providerSpec: {value: {instanceType: small}}}}}
    status: {replicas: 3}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: spot}
    spec:
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: standard}
          requirements: [{key: zone, operator: In, values: [a, b]}, {key: family, operator: NotIn, values: [t2, t3]}]
