# Cluster API's Proxmox provider.
name: cluster-api-proxmox
controllers:
  - system:serviceaccount:capmox-system:capmox-controller-manager

kinds:
  - kind: ProxmoxMachineTemplate
    extends: wholly-fixed-template
    compare:
      zeroCounts: {"*": "spec.template.spec.{full,description,checks,metadataSettings}"}

  - kind: ProxmoxClusterTemplate
    extends: template
    immutable: [{whileSet: 'spec.template.spec.cloneSpec.machineSpec["*"].disks.bootVolume'}]
