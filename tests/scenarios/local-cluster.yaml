- {name: Calico that lives in kube-system, state: &local [standalone, self-managed], edit: &upgrade {KubeadmControlPlane/edge: {spec.version: v1.34.1}}, verdict: allow}
- {name: an upgrade during a migration, state: &migrating [standalone, self-managed, self-managed-migrating], edit: *upgrade, verdict: deny, rules: [migration-in-progress]}
- name: an upgrade during a stalled migration
  state: *migrating
  given: &unwell {Node/workers-a: {status.conditions.0.status: Unknown}, Node/workers-b: {spec.unschedulable: true}}
  edit: *upgrade
  verdict: deny
  rules: [migration-in-progress, unhealthy-nodes]
- {name: a pool's patch during a migration, state: *migrating, as: flux, edit: {MachineDeployment/workers: {spec.template.spec.version: v1.33.5}}, verdict: deny, rules: [migration-in-progress]}
- {name: adding nodes during a migration, state: *migrating, given: *unwell, scale: {MachineDeployment/workers: 3}, verdict: allow}
- {name: replacing nodes during a migration, state: *migrating, given: *unwell, edit: {MachineDeployment/workers: {spec.template.spec.infrastructureRef.name: workers-v2}}, verdict: allow}
- name: another cluster's upgrade during a migration
  state: [standalone, topology, self-managed, self-managed-migrating]
  given: *unwell
  edit: {Cluster/prod: {spec.topology.version: v1.34.1}}
  verdict: allow
- {name: a namesake whose Machine is another Node, state: *migrating, given: {Machine/edge-a: {status.nodeRef.name: elsewhere}}, edit: *upgrade, verdict: allow}

- {name: an upgrade with unhealthy nodes, state: *local, given: *unwell, edit: *upgrade, verdict: warn, rules: [unhealthy-nodes]}
- {name: the same under a strict policy, state: *local, given: *unwell, policy: {rules: {unhealthy-nodes: deny}}, edit: *upgrade, verdict: deny, rules: [unhealthy-nodes]}

- {name: an upgrade with a pending certificate, state: &pending [standalone, self-managed, self-managed-certificate-pending], edit: *upgrade, verdict: warn, rules: [pending-certificates]}
- {name: a request within its grace, state: *pending, given: {CertificateSigningRequest/csr-7xk2p: {metadata.creationTimestamp: "2026-03-02T11:56:00Z"}}, edit: *upgrade, verdict: allow}

- {name: a node with no Machine that would stay in range, state: *local, given: {Node/workers-b: {status.nodeInfo.kubeletVersion: v1.31.9}}, edit: *upgrade, verdict: allow}
- {name: one that would be left behind, state: *local, given: {Node/workers-b: {status.nodeInfo.kubeletVersion: v1.30.9}}, edit: *upgrade, verdict: deny, rules: [version-skew]}
