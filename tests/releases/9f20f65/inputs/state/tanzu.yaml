# A class and its worker template, as stored: the API server has filled in `powerOffMode`.
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: vsphere-default, namespace: tkg-system}
spec:
  workers:
    machineDeployments:
      - class: tkg-worker
        template:
          infrastructure:
            ref:
              apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
              kind: VSphereMachineTemplate
              name: tkg-vsphere-default-v1.1.1-worker
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereMachineTemplate
metadata: {name: tkg-vsphere-default-v1.1.1-worker, namespace: tkg-system}
spec:
  template:
    spec:
      cloneMode: fullClone
      datacenter: /dc0
      diskGiB: 40
      memoryMiB: 8192
      network:
        devices:
          - {dhcp4: true, networkName: /dc0/network/nodes}
      numCPUs: 2
      powerOffMode: hard
      resourcePool: /dc0/host/east/Resources
      server: vcenter.example.com
      template: ' '
