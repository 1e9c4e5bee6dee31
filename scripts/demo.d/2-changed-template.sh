#!/usr/bin/env bash
scene "Tanzu: an upgrade applies a template that has changed"
say 'Unguarded, the error was "spec.template.spec field is immutable", and named no field.'

# worker_template RESOURCE_POOL
worker_template() {
  cat <<YAML
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereMachineTemplate
metadata: {name: tkg-vsphere-default-worker, namespace: tkg-system}
spec:
  template:
    spec:
      datacenter: /dc0
      resourcePool: $1
      template: " "
      numCPUs: 4
      memoryMiB: 8192
      network: {devices: [{networkName: /dc0/network/vm, dhcp4: true}]}
YAML
}

kubectl create namespace tkg-system >/dev/null
worker_template /dc0/host/a/Resources | kubectl apply --server-side -f - >/dev/null
load <<YAML
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: tkg-vsphere-default, namespace: tkg-system}
spec:
  workers:
    machineDeployments:
      - class: tkg-worker
        template:
          infrastructure:
            ref:
              apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
              kind: VSphereMachineTemplate
              name: tkg-vsphere-default-worker
YAML

worker_template /dc0/host/b/Resources >worker.yaml
refused immutable-change 'kubectl apply --server-side -f worker.yaml'

say "To move the machines, one would rotate the template."
run 'upgrade-guard rotate -f worker.yaml'

say "Here the move was a slip: the Secret is corrected, and the template rendered again."
worker_template /dc0/host/a/Resources >worker.yaml
accepted 'kubectl apply --server-side -f worker.yaml'
