# What any cluster says about itself. None of these is guarded: they are read, by
# src/facts/evidence.rs, for the upgrades and migrations that no pool object shows.
name: kubernetes
kinds:
  - { group: "", kind: Node, plural: nodes, scope: Cluster, role: evidence }
  - group: certificates.k8s.io
    kind: CertificateSigningRequest
    plural: certificatesigningrequests
    scope: Cluster
    role: evidence
  - group: apps
    kind: DaemonSet
    plural: daemonsets
    role: evidence
    fieldSelector: metadata.name=calico-node
  - group: coordination.k8s.io
    kind: Lease
    plural: leases
    role: evidence
    labelSelector: upgrade-guard.dev/hold=v1
