- name: a provider under another name copies the cloud's count
  state: [managed]
  given: &scaled-by-cloud
    MachinePool/eks: {status.versions.0.version: v1.32.9, metadata.annotations: {cluster.x-k8s.io/replicas-managed-by: external-autoscaler}}
  as: &provider aws-infrastructure-system:capa-controller-manager
  edit: &count {MachinePool/eks: {spec.replicas: 3}}
  verdict: allow
- {name: a person writes that count, state: [managed], given: *scaled-by-cloud, edit: *count, verdict: deny, rules: [pool-upgrading]}
- {name: that account writes more than the count, state: [managed], given: *scaled-by-cloud, as: *provider, edit: {MachinePool/eks: {spec.replicas: 3, spec.failureDomains: [a]}}, verdict: deny, rules: [pool-upgrading]}
- {name: that account writes a count that is not the cloud's, state: [managed], given: &upgrading {MachinePool/eks: {status.versions.0.version: v1.32.9}}, as: *provider, edit: *count, verdict: deny, rules: [pool-upgrading]}

- name: a controller under another name copies a bootstrap Secret's name
  state: [managed]
  given:
    MachinePool/eks: {status.versions.0.version: v1.32.9, spec.template.spec.bootstrap.configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: EKSConfig, name: eks}}
  as: elsewhere:capi-manager
  edit: &secret {MachinePool/eks: {spec.template.spec.bootstrap.dataSecretName: new}}
  verdict: allow
- {name: a pool with no bootstrap config names another Secret, state: [managed], given: *upgrading, edit: *secret, verdict: deny, rules: [pool-upgrading]}
