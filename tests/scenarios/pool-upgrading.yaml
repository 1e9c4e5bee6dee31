- name: scale in mid-upgrade
  state: &upgrading [hypershift, hypershift-pool-upgrading]
  edit: {NodePool/workers-1: {spec.replicas: 4}}
  verdict: deny
  rules: [pool-upgrading]
- {name: scale through the subresource, state: *upgrading, scale: {NodePool/workers-1: 0}, verdict: deny, rules: [pool-upgrading, deletes-machines]}
- {name: scale to the same count, state: *upgrading, scale: {NodePool/workers-1: 3}, verdict: allow}
- {name: scale a sibling, state: *upgrading, edit: {NodePool/workers-2: {spec.replicas: 4}}, verdict: allow}
- {name: scale once settled, state: [hypershift], edit: {NodePool/workers-1: {spec.replicas: 4}}, verdict: allow}
- name: the old version riding on a scale
  state: *upgrading
  as: open-cluster-management-agent:klusterlet-work-sa
  edit: {NodePool/workers-1: {spec.replicas: 4, spec.release.image: "registry.example/release:4.15.14-multi"}}
  verdict: deny
  rules: [pool-upgrading, version-downgrade]
- name: scale before the operator has noticed
  state: [hypershift]
  given: {NodePool/workers-1: {spec.release.image: "registry.example/release@sha256:33"}}
  edit: {NodePool/workers-1: {spec.replicas: 4}}
  verdict: deny
  rules: [pool-upgrading]
- name: scale while nodes go back to the old version
  state: *upgrading
  given: {NodePool/workers-1: {spec.release.image: "registry.example/release:4.15.14", status.conditions.0.status: "False"}}
  edit: {NodePool/workers-1: {spec.replicas: 4}}
  verdict: deny
  rules: [pool-upgrading]
- name: scale during first provisioning
  state: *upgrading
  given: {NodePool/workers-1: {status.version: null}}
  edit: {NodePool/workers-1: {spec.replicas: 4}}
  verdict: allow
- name: the same release by digest
  state: *upgrading
  edit: {NodePool/workers-1: {spec.release.image: "mirror.example/release@sha256:33"}}
  verdict: allow
- name: an annotation that rolls nodes
  state: *upgrading
  edit: {NodePool/workers-1: {metadata.annotations: {hypershift.openshift.io/ec2-instance-metadata-http-tokens: required}}}
  verdict: deny
  rules: [pool-upgrading]
- name: labels, taints and tags
  state: *upgrading
  edit: {NodePool/workers-1: {metadata.labels: {team: shop}, spec.nodeLabels: {a: b}, spec.platform.aws.resourceTags: [{key: a, value: b}]}}
  verdict: allow
- name: a repair
  state: *upgrading
  edit: {NodePool/workers-1: {spec.nodeDrainTimeout: 5m, spec.management.replace.rollingUpdate.maxSurge: 3, spec.pausedUntil: "true"}}
  verdict: allow
- name: a scale riding on a repair
  state: *upgrading
  edit: {NodePool/workers-1: {spec.nodeDrainTimeout: 5m, spec.replicas: 4}}
  verdict: deny
  rules: [pool-upgrading]
- name: a field that no profile knows
  state: *upgrading
  edit: {NodePool/workers-1: {spec.future: 1}}
  verdict: warn
  rules: [pool-upgrading]
- {name: a field that no profile knows on a settled pool, state: [hypershift], edit: {NodePool/workers-1: {spec.future: 1}}, verdict: allow}
- name: a policy that only warns of scaling
  state: *upgrading
  policy: {scaleDuringUpgrade: warn}
  edit: {NodePool/workers-1: {spec.replicas: 4}}
  verdict: warn
  rules: [pool-upgrading]

- name: another template in mid-upgrade
  state: &workers [standalone, standalone-workers-behind, standalone-workers-upgrading]
  edit: {MachineDeployment/workers: {spec.template.spec.infrastructureRef.name: spare}}
  verdict: deny
  rules: [pool-upgrading]
- {name: a drain timeout inside the template, state: *workers, edit: {MachineDeployment/workers: {spec.template.spec.deletion.nodeDrainTimeoutSeconds: 60}}, verdict: allow}
- {name: a surge for the first time, state: *workers, edit: {MachineDeployment/workers: {spec.rollout.strategy.rollingUpdate.maxSurge: 2}}, verdict: allow}
- {name: a restart beside the strategy, state: *workers, edit: {MachineDeployment/workers: {spec.rollout.after: "2026-03-02T11:59:00Z"}}, verdict: deny, rules: [pool-upgrading]}
- name: autoscaler bounds
  state: *workers
  edit: {MachineDeployment/workers: {metadata.annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "9"}}}
  verdict: deny
  rules: [pool-upgrading]
- {name: a person scales the deployment's set, state: *workers, scale: {MachineSet/workers-old: 5}, verdict: deny, rules: [pool-upgrading]}
- {name: a machine's version is falsified, state: *workers, edit: {Machine/workers-b: {spec.version: v1.34.1}}, verdict: deny, rules: [pool-upgrading]}
- {name: a machine's drain timeout, state: *workers, edit: {Machine/workers-b: {spec.deletion.nodeDrainTimeoutSeconds: 1}}, verdict: allow}
- name: a pool that shows only version counts
  state: *workers
  given:
    Machine/workers-a: null
    Machine/workers-b: null
    MachineDeployment/workers: {status.versions: [{version: v1.33.4, replicas: 1}, {version: v1.34.1, replicas: 1}]}
  edit: {MachineDeployment/workers: {spec.replicas: 3}}
  verdict: deny
  rules: [pool-upgrading]
- name: a new build of the same patch is an upgrade
  state: [tanzu]
  given:
    KubeadmControlPlane/legacy: {spec.version: v1.28.7+vmware.2, status.version: v1.28.7+vmware.2}
    MachineDeployment/legacy-md-0: {spec.template.spec.version: v1.28.7+vmware.2}
  edit: {MachineDeployment/legacy-md-0: {spec.replicas: 2}}
  verdict: deny
  rules: [pool-upgrading]
- name: a kubelet's vendor suffix is no upgrade
  state: [standalone]
  given: {Machine/workers-a: {status.nodeInfo.kubeletVersion: v1.33.4-eks-a737599}}
  edit: {MachineDeployment/workers: {spec.replicas: 3}}
  verdict: allow
- name: a pool inside a topology
  state: &topology [topology, topology-md-0-upgrading]
  edit: {Cluster/prod: {spec.topology.workers.machineDeployments.0.replicas: 2}}
  verdict: deny
  rules: [pool-upgrading]
- name: a pool added in front of it
  state: *topology
  edit:
    Cluster/prod:
      spec.topology.workers.machineDeployments:
        - {name: added, class: gpu, replicas: 9}
        - {name: md-1, class: worker, replicas: 1}
        - {name: md-0, class: worker, replicas: 1}
  verdict: allow
- {name: a pool removed from a topology, state: *topology, edit: {Cluster/prod: {spec.topology.workers.machineDeployments.0: null}}, verdict: warn, rules: [deletes-machines]}
