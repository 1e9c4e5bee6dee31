# A cluster that Rancher has provisioned, settled on v1.32.9.
objects:
  - apiVersion: provisioning.cattle.io/v1
    kind: Cluster
    metadata: &lab {name: lab, namespace: lab}
    spec:
      kubernetesVersion: &version v1.32.9+rke2r1
      rkeConfig: {machinePools: [{name: all, quantity: 3, machineConfigRef: {kind: Amazonec2Config, name: a}}]}
    status: {ready: true}
  - apiVersion: rke.cattle.io/v1
    kind: RKEControlPlane
    metadata: *lab
    spec: {kubernetesVersion: *version}
    status: {appliedSpec: {kubernetesVersion: *version}}
