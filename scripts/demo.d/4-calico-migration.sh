#!/usr/bin/env bash
scene "IBM Cloud: an upgrade meets an unfinished Calico migration"
say "Unguarded, it failed with \"there is a migration in progress\", and finding the node took four commands."

calico_label=projectcalico.org/operator-node-migration

# kubelet NODE VERSION READY LABELS
kubelet() {
  load <<YAML
apiVersion: v1
kind: Node
metadata: {name: $1, labels: {$4}}
status:
  nodeInfo: {kubeletVersion: $2}
  conditions: [{type: Ready, status: "$3", lastTransitionTime: "$(minutes_ago 35)"}]
YAML
}

kubectl create namespace calico-system >/dev/null
for namespace in kube-system calico-system; do
  load <<YAML
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: calico-node, namespace: $namespace}
spec:
  selector: {matchLabels: {k8s-app: calico-node}}
  template:
    metadata: {labels: {k8s-app: calico-node}}
    spec: {containers: [{name: calico-node, image: calico/node}]}
YAML
done
kubelet worker-1 v1.29.14+IKS True "$calico_label: migrated"
kubelet worker-2 v1.29.14+IKS Unknown "$calico_label: pre-operator"
kubelet worker-3 v1.29.14+IKS True "$calico_label: pre-operator"

preflight='upgrade-guard preflight --from 1.29 --to 1.30'
fails 'worker-2 is NotReady' "$preflight"

say "worker-2 is rebooted, and the operator finishes."
kubectl -n kube-system delete daemonset calico-node >/dev/null
for node in worker-1 worker-2 worker-3; do kubelet "$node" v1.29.14+IKS True ''; done
run "$preflight"
kubectl delete nodes --all >/dev/null
