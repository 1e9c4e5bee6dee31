# Cluster API's own kinds, and the control planes that run on machines or in pods.
- name: kubeadm, whose image has another patch than was asked for
  objects:
    - &cluster
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: c, namespace: lab}
      spec: {}
    - &control-plane
      apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: KubeadmControlPlane
      metadata: &in-cluster {name: c, namespace: lab, labels: {cluster.x-k8s.io/cluster-name: c}}
      spec: {version: v1.32.4}
      status: {version: v1.32.4}
    - &machine
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: Machine
      metadata: {name: cp, namespace: lab, labels: {cluster.x-k8s.io/control-plane: ""}}
      spec: {clusterName: c, version: v1.32.4}
      status: {nodeRef: {name: cp}, nodeInfo: {kubeletVersion: v1.32.2}}
  next: {KubeadmControlPlane/c: {spec.version: v1.33.1}}
  fix: {KubeadmControlPlane/c: {spec.machineTemplate.spec.infrastructureRef.name: fixed}}

- name: a topology whose version is never handed down
  objects:
    - {<<: *cluster, spec: {topology: {version: v1.32.4}}}
    - *control-plane
  next: {Cluster/c: {spec.topology.version: v1.33.1}}
  fix: {Cluster/c: {spec.topology.version: v1.33.2, metadata.annotations: {unsafe.topology.cluster.x-k8s.io/disable-update-version-check: ""}}}

- name: a MachineDeployment whose health check remakes the new machine
  objects:
    - &pool
      apiVersion: cluster.x-k8s.io/v1beta1
      kind: MachineDeployment
      metadata: {name: workers, namespace: lab}
      spec: {replicas: 2, template: {spec: {version: v1.32.4+vmware.1}}}
      status: {replicas: 2, readyReplicas: 2}
    - &worker
      <<: *machine
      metadata: {name: a, namespace: lab, labels: &of-workers {cluster.x-k8s.io/deployment-name: workers}}
      spec: {version: v1.32.4+vmware.1}
      status: {nodeRef: {name: a}, nodeInfo: {kubeletVersion: v1.32.4+vmware.1-fips.1}}
    - {<<: *worker, metadata: {name: b, namespace: lab, labels: *of-workers}}
  next: {MachineDeployment/workers: {spec.template.spec.version: v1.32.4+vmware.2}}
  begun:
    Machine/b: {metadata.creationTimestamp: "2026-03-02T11:58:00Z", spec.version: v1.32.4+vmware.2, status: null}
  fix: {MachineDeployment/workers: &other-template {spec.template.spec.infrastructureRef.name: fixed}}

- name: a MachinePool without Machines
  objects:
    - <<: *pool
      kind: MachinePool
      spec: {replicas: 2, template: {spec: {version: v1.32.4}}}
      status: {replicas: 2, readyReplicas: 2, versions: [{version: v1.32.4, replicas: 2}]}
  next: {MachinePool/workers: {spec.template.spec.version: v1.33.1}}
  fix: {MachinePool/workers: *other-template}

- name: a MachineSet by itself, which replaces no machine
  objects:
    - {<<: *pool, kind: MachineSet}
    - {<<: *worker, metadata: {name: a, namespace: lab, labels: {cluster.x-k8s.io/set-name: workers}}}
  next: {MachineSet/workers: {spec.template.spec.version: v1.33.1+vmware.1}}
  fix: {MachineSet/workers: *other-template}
  whileMoving: warn

- name: RKE2, whose Machines lack the tag
  objects:
    - *cluster
    - {<<: *control-plane, kind: RKE2ControlPlane, spec: {version: v1.32.4+rke2r1}, status: {version: v1.32.4+rke2r1}}
    - {<<: *machine, status: {nodeRef: {name: cp}, nodeInfo: {kubeletVersion: v1.32.4+rke2r1}}}
  next: {RKE2ControlPlane/c: {spec.version: v1.33.1+rke2r1}}
  fix: {RKE2ControlPlane/c: {spec.version: v1.33.1+rke2r2}}

- name: k3s
  objects:
    - *cluster
    - {<<: *control-plane, kind: KThreesControlPlane, spec: {version: v1.32.4+k3s1}, status: {version: v1.32.4+k3s1}}
    - {<<: *machine, spec: {clusterName: c, version: v1.32.4+k3s1}, status: {nodeRef: {name: cp}, nodeInfo: {kubeletVersion: v1.32.4+k3s1}}}
  next: {KThreesControlPlane/c: {spec.version: v1.33.1+k3s1}}
  fix: {KThreesControlPlane/c: {spec.kthreesConfigSpec.serverConfig.disableComponents: [traefik]}}

- name: k0s, whose kubelets drop the tag's number
  objects:
    - *cluster
    - {<<: *control-plane, kind: K0sControlPlane, spec: {version: v1.32.4+k0s.0}, status: {version: v1.32.4+k0s.0}}
    - {<<: *machine, spec: {clusterName: c, version: v1.32.4+k0s.0}, status: {nodeRef: {name: cp}, nodeInfo: {kubeletVersion: v1.32.4+k0s}}}
  next: {K0sControlPlane/c: {spec.version: v1.33.1+k0s.0}}
  fix: {K0sControlPlane/c: {spec.k0sConfigSpec.args: [--debug]}}

- name: k0smotron, which is asked in an image tag's spelling
  objects:
    - {<<: *control-plane, kind: K0smotronControlPlane, spec: {version: v1.32.4-k0s.0}, status: {version: v1.32.4+k0s.0}}
  next: {K0smotronControlPlane/c: {spec.version: v1.33.1-k0s.0}}
  fix: {K0smotronControlPlane/c: {spec.version: v1.33.2-k0s.0}}

- name: Kamaji, which has no machines
  objects:
    - {<<: *control-plane, kind: KamajiControlPlane, spec: {version: 1.32.4}}
  next: {KamajiControlPlane/c: {spec.version: 1.33.1}}
  fix: {KamajiControlPlane/c: {spec.version: 1.33.2}}

- name: Talos, with no version in its status
  objects:
    - *cluster
    - {<<: *control-plane, kind: TalosControlPlane, status: {initialized: true}}
    - *machine
  next: {TalosControlPlane/c: {spec.version: v1.33.1}}
  fix: {TalosControlPlane/c: {spec.infrastructureTemplate.name: fixed}}

- name: any other control plane that keeps the contract
  objects:
    - {<<: *control-plane, kind: ExampleControlPlane}
  next: {ExampleControlPlane/c: {spec.version: v1.33.1}}
  fix: {ExampleControlPlane/c: {spec.version: v1.33.2}}
