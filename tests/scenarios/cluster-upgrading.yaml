- name: a pool's template while its control plane upgrades
  state: &control-plane [standalone, standalone-control-plane-upgrading]
  edit: {MachineDeployment/workers: {spec.template.spec.infrastructureRef.name: workers-v2}}
  verdict: deny
  rules: [cluster-upgrading]
- {name: a pool's scale, state: *control-plane, scale: {MachineDeployment/workers: 3}, verdict: warn, rules: [cluster-upgrading]}
- {name: the control plane's own scale, state: *control-plane, scale: {KubeadmControlPlane/edge: 3}, verdict: warn, rules: [cluster-upgrading]}
- {name: a second bump, state: *control-plane, edit: {KubeadmControlPlane/edge: {spec.version: v1.35.0}}, verdict: deny, rules: [cluster-upgrading, version-skip]}
- name: a bootstrap file, whose content stays hidden
  state: *control-plane
  edit: {KubeadmControlPlane/edge: {spec.kubeadmConfigSpec.files: [{path: /etc/key, content: second-secret}]}}
  verdict: deny
  rules: [cluster-upgrading]
- {name: the DNS image changes in place, state: *control-plane, edit: {KubeadmControlPlane/edge: {spec.kubeadmConfigSpec.clusterConfiguration.dns.imageTag: v2}}, verdict: allow}
- name: the control plane while a pool upgrades
  state: [standalone, standalone-workers-behind, standalone-workers-upgrading]
  edit: {KubeadmControlPlane/edge: {spec.version: v1.34.2}}
  verdict: deny
  rules: [cluster-upgrading]
- name: a sibling pool starts its own upgrade
  state: [standalone, standalone-workers-behind, standalone-workers-upgrading]
  edit: {MachineDeployment/gpu: {spec.template.spec.version: v1.34.1}}
  verdict: allow
- {name: workers that are behind are at rest, state: [standalone, standalone-workers-behind], edit: {KubeadmControlPlane/edge: {spec.version: v1.34.2}}, verdict: allow}
- name: a variable right behind the version
  state: &requested [topology, topology-requested]
  edit: {Cluster/prod: {spec.topology.variables.1.value: second-secret}}
  verdict: deny
  rules: [cluster-upgrading]
- {name: another class, state: *requested, as: flux, edit: {Cluster/prod: {spec.topology.classRef.name: other}}, verdict: deny, rules: [cluster-upgrading]}
- {name: a class in another namespace, state: *requested, edit: {Cluster/prod: {spec.topology.classRef.namespace: shared}}, verdict: deny, rules: [cluster-upgrading]}
- {name: the same class with its namespace spelled out, state: *requested, edit: {Cluster/prod: {spec.topology.classRef.namespace: prod}}, verdict: allow}
- name: variables in another order
  state: *requested
  edit: {Cluster/prod: {spec.topology.variables: [{name: registryPassword, value: first-secret}, {name: size, value: small}]}}
  verdict: allow
- name: the version and a variable in one write
  state: [topology]
  edit: {Cluster/prod: {spec.topology.version: v1.34.1, spec.topology.variables.0.value: large}}
  verdict: allow
- name: scaling a pool that awaits its turn
  state: &md-0 [topology, topology-md-0-upgrading]
  edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1.replicas: 2}}
  verdict: warn
  rules: [cluster-upgrading]
- {name: rolling a pool that awaits its turn, state: *md-0, edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1.class: gpu}}, verdict: deny, rules: [cluster-upgrading]}
- {name: a MachinePool with no Machines follows its cluster, state: *md-0, edit: {Cluster/prod: {spec.topology.workers.machinePools.0.failureDomains: [b]}}, verdict: deny, rules: [cluster-upgrading]}
- name: deferring a pool
  state: *md-0
  edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1.metadata.annotations: {topology.cluster.x-k8s.io/defer-upgrade: ""}}}
  verdict: allow
- name: a NodePool while its HostedCluster upgrades
  state: &hosted [hypershift, hypershift-cluster-upgrading]
  edit: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.33-multi"}}
  verdict: deny
  rules: [cluster-upgrading]
- name: a HostedCluster edit that rolls an upgrading pool
  state: [hypershift, hypershift-pool-upgrading]
  edit: {HostedCluster/prod: {spec.sshKey.name: other}}
  verdict: deny
  rules: [cluster-upgrading]
- name: a HostedCluster just given an unlisted digest
  state: [hypershift]
  given: {HostedCluster/prod: {spec.release.image: "registry.example/release@sha256:unlisted"}}
  edit: {NodePool/workers-1: {spec.config: [{name: tuned}]}}
  verdict: deny
  rules: [cluster-upgrading]
- name: a superseded entry stays partial
  state: [hypershift]
  given: {HostedCluster/prod: {status.version.history.1.state: Partial}}
  edit: {HostedCluster/prod: {spec.sshKey.name: other}}
  verdict: allow
- name: a first install is no upgrade
  state: *hosted
  given: {HostedCluster/prod: {status.version.history.1: null}}
  edit: {HostedCluster/prod: {spec.sshKey.name: other}}
  verdict: allow
