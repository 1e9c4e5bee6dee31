# On top of self-managed: Calico's operator has moved one node of three.
objects:
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: calico-node, namespace: calico-system, creationTimestamp: "2026-03-02T11:18:00Z"}
    spec:
      selector: {matchLabels: {k8s-app: calico-node}}
      template: {metadata: {labels: {k8s-app: calico-node}}, spec: {containers: [{name: calico-node, image: calico/node}]}}
given:
  Node/edge-a: {metadata.labels: {projectcalico.org/operator-node-migration: migrated}}
  Node/workers-a: &waiting {metadata.labels: {projectcalico.org/operator-node-migration: pre-operator}}
  Node/workers-b: *waiting
