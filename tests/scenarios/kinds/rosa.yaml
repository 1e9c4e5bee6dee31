# ROSA under Cluster API. The pool's version is on its provider's half, and no object says what it runs.
- name: a ROSA control plane
  objects: &rosa
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: c, namespace: lab}
      spec: {}
    - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
      kind: ROSAControlPlane
      metadata: &in-cluster {name: c, namespace: lab, labels: {cluster.x-k8s.io/cluster-name: c}}
      spec: {version: 4.18.9}
      status: {version: 4.18.9}
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachinePool
      metadata: *in-cluster
      spec: {template: {spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ROSAMachinePool, name: c}}}}
      status: {readyReplicas: 2}
    - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
      kind: ROSAMachinePool
      metadata: *in-cluster
      spec: {version: 4.17.20}
      status: {conditions: [{type: RosaMachinePoolUpgrading, status: "False", reason: upgraded}]}
  next: {ROSAControlPlane/c: {spec.version: 4.19.3}}
  fix: {ROSAControlPlane/c: {spec.version: 4.19.4}}
- name: a ROSA machine pool
  objects: *rosa
  next: {ROSAMachinePool/c: {spec.version: 4.18.8}}
  begun: {ROSAMachinePool/c: {status.conditions: [{type: RosaMachinePoolUpgrading, status: "True", reason: started, lastTransitionTime: $then}]}}
  fix: {ROSAMachinePool/c: {spec.version: 4.18.9}}
