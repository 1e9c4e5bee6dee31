# A second class, with no variables.
objects:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: ClusterClass
    metadata: {name: bare, namespace: prod}
    spec:
      workers:
        machineDeployments:
          - class: worker
            infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: VSphereMachineTemplate, name: worker}}
        machinePools: [{class: pool}]
