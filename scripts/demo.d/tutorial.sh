#!/usr/bin/env bash
# The fleet of examples/class-edit on an API server, its manifests in Git, and a shell to edit them in.

# Writes the object on standard input to clusters/NAME.yaml, unless a controller would generate it.
write_manifest() {
  local object name
  object=$(grep -v -e '^status:' -e '^#')
  name=$(sed -n 's/^metadata: {name: \([a-z]*\),.*/\1/p' <<<"$object")
  [[ $object == *'kind: MachineDeployment'* ]] || echo "$object" >"clusters/$name.yaml"
}

start_control_plane v1beta2
install_guard

state=$(sed "s|2026-03-02T09:36:00Z|$(minutes_ago 24)|" "${repository:?}/examples/class-edit/state.yaml")
kubectl create namespace fleet >/dev/null
kubectl config set-context --current --namespace fleet >/dev/null
each_object load kubectl <<<"$state"

# The example leaves out the control planes and three templates, which a live fleet has.
for template in infrastructure/VSphereClusterTemplate/vcenter controlplane/KubeadmControlPlaneTemplate/kubeadm \
  bootstrap/KubeadmConfigTemplate/worker; do
  IFS=/ read -r group kind name <<<"$template"
  load <<YAML
apiVersion: $group.cluster.x-k8s.io/v1beta2
kind: $kind
metadata: {name: $name}
spec: {template: {spec: {}}}
YAML
done
for cluster in billing/v1.33.4 sandbox/v1.33.4 shop/v1.34.1; do
  IFS=/ read -r name version <<<"$cluster"
  each_object load <<YAML
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: $name, labels: {cluster.x-k8s.io/cluster-name: $name, topology.cluster.x-k8s.io/owned: ""}}
spec: {version: $version, replicas: 3}
status: {version: $version, replicas: 3, versions: [{version: $version, replicas: 3}]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: $name}
spec: {controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: $name}}
YAML
done
kubectl patch cluster/shop --subresource status --type merge >/dev/null --patch \
  "status: {conditions: [{type: TopologyReconciled, status: 'False', reason: ClusterUpgrading, lastTransitionTime: '$(minutes_ago 24)'}]}"

mkdir -p "${work:?}/fleet/clusters"
cd "$work/fleet" || exit
each_object write_manifest <<<"$state"
# The user's own Git settings could sign the commit, or run hooks.
export GIT_CONFIG_GLOBAL=/dev/null
git init --quiet --initial-branch main
git config user.name operator
git config user.email operator@example.com
git add clusters
git commit --quiet --message "Add the fleet"

echo "Follow docs/tutorial.md in this shell. \`exit\` stops the servers and removes their files."
# A start-up file could point KUBECONFIG at a real cluster.
PS1='tutorial$ ' HISTFILE=$work/history bash --norc || true
