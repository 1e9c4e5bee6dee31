# On top of standalone: the API server is that cluster's own, with Calico from manifests.
objects:
  - &node
    apiVersion: v1
    kind: Node
    metadata:
      name: edge-a
      annotations: {cluster.x-k8s.io/cluster-namespace: edge, cluster.x-k8s.io/machine: edge-a}
    status:
      nodeInfo: {kubeletVersion: v1.33.4}
      conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-02T11:25:00Z"}]
  - {<<: *node, metadata: {name: workers-a}}
  - {<<: *node, metadata: {name: workers-b}}
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: calico-node, namespace: kube-system}
    spec:
      selector: {matchLabels: {k8s-app: calico-node}}
      template: {metadata: {labels: {k8s-app: calico-node}}, spec: {containers: [{name: calico-node, image: calico/node}]}}
given:
  Machine/edge-a: {status.nodeRef.name: edge-a}
