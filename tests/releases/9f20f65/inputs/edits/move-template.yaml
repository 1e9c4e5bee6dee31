# Refused: of the four differences from the stored template, only `resourcePool` is a change.
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: VSphereMachineTemplate
metadata:
  name: tkg-vsphere-default-v1.1.1-worker
  namespace: tkg-system
spec:
  template:
    spec:
      cloneMode: fullClone
      datacenter: /dc0
      diskGiB: 40
      memoryMiB: 8192
      network:
        devices:
          - dhcp4: true
            networkName: /dc0/network/nodes
      numCPUs: 2
      resourcePool: /dc0/host/west/Resources
      server: vcenter.example.com
      storagePolicyName: ""
      template: " "
