# What any cluster says about itself. None of these is guarded: they are read, by
# src/engine/facts/evidence.rs, for the upgrades and migrations that no pool object shows.
name: kubernetes
controllers:
  - system:kube-controller-manager
  - system:serviceaccount:kube-system:generic-garbage-collector
  - system:serviceaccount:kube-system:namespace-controller
  - system:serviceaccount:kube-system:cluster-autoscaler
kinds:
  - { group: "", kind: Namespace, clusterScoped: true, role: evidence }
  - { group: "", kind: Node, clusterScoped: true, role: evidence }
  - group: certificates.k8s.io
    kind: CertificateSigningRequest
    clusterScoped: true
    role: evidence
  - group: apps
    kind: DaemonSet
    role: evidence
    fieldSelector: metadata.name=calico-node
  - group: coordination.k8s.io
    kind: Lease
    role: evidence
    labelSelector: upgrade-guard.dev/hold=v1
