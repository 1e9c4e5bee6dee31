- {name: the next minor, state: [standalone], edit: {KubeadmControlPlane/edge: {spec.version: v1.34.1}}, verdict: allow}
- {name: two minors at once, state: [standalone], edit: {KubeadmControlPlane/edge: {spec.version: v1.35.0}}, verdict: deny, rules: [version-skip]}
- {name: three minors in a topology, state: [topology], edit: &jump {Cluster/prod: {spec.topology.version: v1.36.0}}, verdict: deny, rules: [version-skip]}
- name: three minors with a class that takes steps
  state: [topology]
  given: {ClusterClass/standard: {spec.kubernetesVersions: [v1.33.4, v1.34.1, v1.35.0, v1.36.0]}}
  edit: *jump
  verdict: allow
- {name: two OpenShift minors, state: [hypershift], edit: {HostedCluster/prod: {spec.release.image: "registry.example/release:4.17.1-multi"}}, verdict: deny, rules: [version-skip]}
- name: OpenShift 5.0 after 4.22
  state: [hypershift]
  given: &four-22
    HostedCluster/prod: {spec.release.image: "registry.example/release:4.22.3", status.version.history.0.version: 4.22.3}
    NodePool/workers-1: {spec.release.image: "registry.example/release:4.20.9", status.version: 4.20.9}
    NodePool/workers-2: null
  edit: {HostedCluster/prod: {spec.release.image: "registry.example/release:5.0.0-multi"}}
  verdict: allow
- {name: OpenShift 5.1 after 4.22, state: [hypershift], given: *four-22, edit: {HostedCluster/prod: {spec.release.image: "registry.example/release:5.1.0"}}, verdict: deny, rules: [version-skip, version-skew]}
- {name: a release with no readable version, state: [hypershift], edit: {HostedCluster/prod: {spec.release.image: "registry.example:5000/release"}}, verdict: allow}

- name: a kubeadm patch back
  state: &behind [standalone, standalone-workers-behind]
  edit: {KubeadmControlPlane/edge: {spec.version: v1.34.0}}
  verdict: warn
  rules: [version-downgrade]
- {name: a kubeadm minor back, state: *behind, edit: {KubeadmControlPlane/edge: {spec.version: v1.33.4}}, verdict: deny, rules: [version-downgrade]}
- {name: a Cluster API pool a minor back, state: [standalone], edit: {MachineDeployment/workers: {spec.template.spec.version: v1.32.9}}, verdict: warn, rules: [version-downgrade]}
- name: a relay's retry after the upgrade has ended
  state: [hypershift]
  given: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.33-multi", status.version: 4.15.33}}
  edit: {NodePool/workers-1: {spec.replicas: 4, spec.release.image: "registry.example/release@sha256:14"}}
  verdict: deny
  rules: [version-downgrade]
- name: builds with no order
  state: [tanzu]
  given: {KubeadmControlPlane/legacy: {spec.version: v1.28.7+rke2r2, status.version: v1.28.7+rke2r2}}
  edit: {KubeadmControlPlane/legacy: {spec.version: v1.28.7+rke2r1}}
  verdict: allow

- {name: a pool a minor ahead, state: [standalone], edit: {MachineDeployment/workers: {spec.template.spec.version: v1.34.1}}, verdict: deny, rules: [version-skew]}
- {name: a Cluster API pool a patch ahead, state: [standalone], edit: {MachineDeployment/workers: {spec.template.spec.version: v1.33.5}}, verdict: allow}
- {name: a NodePool a patch ahead, state: [hypershift], edit: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.34"}}, verdict: deny, rules: [version-skew]}
- {name: a new pool three minors behind, state: [standalone], create: {MachineDeployment/workers: {spec.template.spec.version: v1.30.0}}, verdict: allow}
- {name: a new pool four minors behind, state: [standalone], create: {MachineDeployment/workers: {spec.template.spec.version: v1.29.0}}, verdict: deny, rules: [version-skew]}
- {name: a new pool of a cluster that is not there yet, state: [standalone], create: {MachineDeployment/workers: {spec.clusterName: later, spec.template.spec.version: v1.20.0}}, verdict: allow}
- name: a control plane that leaves a pool too far behind
  state: [standalone]
  given: &old-gpu
    MachineDeployment/gpu: {spec.template.spec.version: v1.30.2}
    Machine/gpu-a: &old-machine {spec.version: v1.30.2, status.nodeInfo.kubeletVersion: v1.30.2}
    Machine/gpu-b: *old-machine
  edit: {KubeadmControlPlane/edge: {spec.version: v1.34.1}}
  verdict: deny
  rules: [version-skew]
- {name: a patch that makes the skew no worse, state: *behind, given: *old-gpu, edit: {KubeadmControlPlane/edge: {spec.version: v1.34.2}}, verdict: allow}
- name: a pool that catches up only a little
  state: *behind
  given: *old-gpu
  policy: {maxMinorSkew: 1}
  edit: {MachineDeployment/gpu: {spec.template.spec.version: v1.31.0}}
  verdict: allow
- {name: a tighter limit, state: *behind, policy: {maxMinorSkew: 1}, edit: {KubeadmControlPlane/edge: {spec.version: v1.35.0}}, verdict: deny, rules: [version-skew]}
