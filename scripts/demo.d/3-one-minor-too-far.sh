#!/usr/bin/env bash
scene "OKD: a control plane goes one minor too far"
say "Unguarded, its nodes could then be upgraded neither way. Played here on Cluster API."

# machine NAME OWNER_LABEL VERSION
machine() {
  cat <<YAML
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata:
  name: $1
  namespace: edge
  labels: {cluster.x-k8s.io/cluster-name: edge, cluster.x-k8s.io/$2}
spec: {clusterName: edge, version: $3}
status: {phase: Running, nodeRef: {name: $1}, nodeInfo: {kubeletVersion: $3}}
YAML
}

# edge_cluster CONTROL_PLANE_RUNS WORKERS_RUN
edge_cluster() {
  local rolling=True
  [[ $1 != v1.31.4 ]] || rolling=False
  load <<YAML
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: edge, namespace: edge}
spec:
  controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, name: edge}
status: {phase: Provisioned}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: edge, namespace: edge, labels: {cluster.x-k8s.io/cluster-name: edge}}
spec: {version: v1.31.4, replicas: 3}
status:
  version: $1
  replicas: 3
  conditions: [{type: RollingOut, status: "$rolling", lastTransitionTime: "$(minutes_ago 12)"}]
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: workers, namespace: edge}
spec: {clusterName: edge, replicas: 1, template: {spec: {clusterName: edge, version: $2}}}
status: {replicas: 1}
$(machine edge-a 'control-plane: ""' v1.31.4)
$(machine edge-b 'control-plane: ""' "$1")
$(machine edge-c 'control-plane: ""' "$1")
$(machine workers-a 'deployment-name: workers' "$2")
YAML
}

kubectl create namespace edge >/dev/null
raise="kubectl -n edge patch kubeadmcontrolplane/edge --type=merge -p 'spec: {version: v1.32.1}'"

say "The step to v1.31 has not ended."
edge_cluster v1.30.8 v1.28.15
refused version-skip "$raise"

say "Now it has, but the workers still run v1.28."
edge_cluster v1.31.4 v1.28.15
await eval "! fails_with '[version-skip]' \"\$raise --dry-run=server\""
refused version-skew "$raise"

say "The workers catch up."
edge_cluster v1.31.4 v1.31.4
accepted "$raise"
