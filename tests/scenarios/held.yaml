- {name: scaling a held pool, state: &pool [standalone, held-workers], scale: {MachineDeployment/workers: 3}, verdict: deny, rules: [held]}
- {name: another template for a held pool, state: *pool, edit: &template {MachineDeployment/workers: {spec.template.spec.infrastructureRef.name: workers-v2}}, verdict: deny, rules: [held]}
- {name: scaling its sibling, state: *pool, scale: {MachineDeployment/gpu: 3}, verdict: allow}
- {name: a repair of a held pool, state: *pool, edit: {MachineDeployment/workers: {spec.paused: true}}, verdict: allow}
- {name: deleting a held pool, state: *pool, delete: MachineDeployment/workers, verdict: deny, rules: [held, deletes-machines]}
- {name: a controller under a hold, state: *pool, as: "capi-system:capi-manager", edit: *template, verdict: allow}
- name: a hold that has just lapsed
  state: *pool
  given: {Lease/upgrade-guard-hold.machinedeployment.cluster.x-k8s.io.workers: {spec.leaseDurationSeconds: 2400}}
  edit: *template
  verdict: allow
- name: an override of a hold
  state: *pool
  given:
    MachineDeployment/workers:
      metadata.annotations: {upgrade-guard.dev/override: out of capacity, upgrade-guard.dev/override-until: "2026-03-02T13:00:00Z"}
  edit: *template
  verdict: warn
  rules: [held]

- {name: a pool of a held cluster, state: &cluster [standalone, held-cluster], scale: {MachineDeployment/gpu: 3}, verdict: deny, rules: [held]}
- {name: the control plane of a held cluster, state: *cluster, edit: {KubeadmControlPlane/edge: {spec.version: v1.34.1}}, verdict: deny, rules: [held]}
- {name: a new pool in a held cluster, state: *cluster, create: {MachineDeployment/gpu: {}}, verdict: allow}
- name: a rollback under a hold
  state: [standalone, standalone-workers-behind, standalone-workers-upgrading, held-cluster]
  edit: {MachineDeployment/workers: {spec.template.spec.version: v1.33.4}}
  verdict: deny
  rules: [held, pool-upgrading, version-downgrade]

- {name: a pool in a held namespace, state: [standalone, held-namespace], edit: *template, verdict: deny, rules: [held]}
- {name: a cluster in another namespace, state: [topology, held-namespace], edit: &upgrade {Cluster/prod: {spec.topology.version: v1.34.1}}, verdict: allow}

- {name: a held pool through its topology, state: &topology [topology, held-md-0], edit: {Cluster/prod: {spec.topology.workers.machineDeployments.0.replicas: 2}}, verdict: deny, rules: [held]}
- {name: its sibling through the topology, state: *topology, edit: {Cluster/prod: {spec.topology.workers.machineDeployments.1.replicas: 2}}, verdict: allow}
- {name: a topology's version over a held pool, state: *topology, edit: *upgrade, verdict: deny, rules: [held]}
- {name: a class edit that would roll a held pool, state: *topology, edit: {ClusterClass/standard: {spec.workers.machineDeployments.0.infrastructure.templateRef.name: gpu}}, verdict: deny, rules: [held]}
- {name: a class edit that would not, state: *topology, edit: {ClusterClass/standard: {spec.workers.machineDeployments.1.infrastructure.templateRef.name: worker}}, verdict: allow}

- name: an in-place edit of a template that the class of a held pool names
  state: [topology, topology-bootstrap-template, held-md-0]
  edit: &in-place {KubeadmConfigTemplate/worker-boot: {spec.template.spec.preKubeadmCommands: [reboot]}}
  verdict: deny
  rules: [held, template-in-use]
- name: the same under a hold on the whole cluster
  state: [topology, topology-bootstrap-template, held-prod]
  edit: *in-place
  verdict: deny
  rules: [held, template-in-use]
- {name: the same with no hold, state: [topology, topology-bootstrap-template], edit: *in-place, verdict: warn, rules: [template-in-use]}
