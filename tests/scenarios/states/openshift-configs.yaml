# On top of openshift and followed-templates: a pool for the control plane, a custom pool that takes
# the workers' configs too, and objects from which the operator makes configs.
objects:
  - &pool
    apiVersion: machineconfiguration.openshift.io/v1
    kind: MachineConfigPool
    metadata: {name: infra}
    spec:
      configuration: {name: rendered-1}
      machineConfigSelector:
        matchExpressions: [{key: machineconfiguration.openshift.io/role, operator: In, values: [worker, infra]}]
    status: {configuration: {name: rendered-1}, machineCount: 2, updatedMachineCount: 2}
  - <<: *pool
    metadata: {name: master, labels: {pool: master}}
    spec: {configuration: {name: rendered-1}, machineConfigSelector: {matchLabels: {machineconfiguration.openshift.io/role: master}}}
  - apiVersion: machineconfiguration.openshift.io/v1
    kind: KubeletConfig
    metadata: {name: pods}
    spec: {machineConfigPoolSelector: {matchLabels: {pool: worker}}, kubeletConfig: {maxPods: 250}}
  - {apiVersion: config.openshift.io/v1, kind: Proxy, metadata: {name: cluster}, spec: {httpsProxy: "http://a.example"}}
  - {apiVersion: config.openshift.io/v1, kind: APIServer, metadata: {name: cluster}, spec: {audit: {profile: Default}}}
  - apiVersion: config.openshift.io/v1
    kind: ImageDigestMirrorSet
    metadata: {name: mirror}
    spec: {imageDigestMirrors: [{source: registry.example/app, mirrors: [mirror.example/app]}]}
given:
  MachineConfigPool/worker: {metadata.labels: {pool: worker}}
