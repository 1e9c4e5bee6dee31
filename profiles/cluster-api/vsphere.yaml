# Cluster API's vSphere provider, with the variables from which Tanzu fills its templates.
name: cluster-api-vsphere
controllers:
  - system:serviceaccount:capv-system:default
  - system:serviceaccount:capv-system:capv-manager

kinds:
  - kind: VSphereClusterTemplate
    extends: fixed-template
    hints:
      - path: spec.template.spec.server
        text: Tanzu sets this from VSPHERE_SERVER in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.thumbprint
        text: Tanzu sets this from VSPHERE_TLS_THUMBPRINT in Secret tkg-system/tkg-pkg-tkg-system-values

  - kind: VSphereMachineTemplate
    extends: fixed-template
    compare:
      defaults: [{path: spec.template.spec.powerOffMode, value: hard}]
      zeroCounts:
        "*": spec.template.spec.{providerID,failureDomain,nestedHV,customVMXKeys,network.devices[].mtu,network.devices[].dhcp4Overrides,network.devices[].dhcp6Overrides}
        v1beta2: spec.template.spec.{numCoresPerSocket,network.devices[].dhcp4,network.devices[].dhcp6,network.devices[].skipIPAllocation}
    hints:
      - path: spec.template.spec.server
        text: Tanzu sets this from VSPHERE_SERVER in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.datacenter
        text: Tanzu sets this from VSPHERE_DATACENTER in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.datastore
        text: Tanzu sets this from VSPHERE_DATASTORE in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.folder
        text: Tanzu sets this from VSPHERE_FOLDER in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.resourcePool
        text: Tanzu sets this from VSPHERE_RESOURCE_POOL in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.storagePolicyName
        text: Tanzu sets this from VSPHERE_STORAGE_POLICY_ID in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.cloneMode
        text: Tanzu sets this from VSPHERE_CLONE_MODE in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.network.devices[0].networkName
        text: Tanzu sets this from VSPHERE_NETWORK in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.template
        text: Tanzu sets this from VSPHERE_TEMPLATE in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.numCPUs
        when: {cel: "metadata.name.endsWith('control-plane')"}
        text: Tanzu sets this from VSPHERE_CONTROL_PLANE_NUM_CPUS in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.memoryMiB
        when: {cel: "metadata.name.endsWith('control-plane')"}
        text: Tanzu sets this from VSPHERE_CONTROL_PLANE_MEM_MIB in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.diskGiB
        when: {cel: "metadata.name.endsWith('control-plane')"}
        text: Tanzu sets this from VSPHERE_CONTROL_PLANE_DISK_GIB in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.numCPUs
        when: {cel: "metadata.name.endsWith('worker')"}
        text: Tanzu sets this from VSPHERE_WORKER_NUM_CPUS in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.memoryMiB
        when: {cel: "metadata.name.endsWith('worker')"}
        text: Tanzu sets this from VSPHERE_WORKER_MEM_MIB in Secret tkg-system/tkg-pkg-tkg-system-values
      - path: spec.template.spec.diskGiB
        when: {cel: "metadata.name.endsWith('worker')"}
        text: Tanzu sets this from VSPHERE_WORKER_DISK_GIB in Secret tkg-system/tkg-pkg-tkg-system-values

  # Under the vSphere Supervisor.
  - kind: VSphereClusterTemplate
    extends: template
    group: vmware.infrastructure.cluster.x-k8s.io
    immutable:
      - {neverRemoved: spec.template.spec.network, onceSet: spec.template.spec.network.provider}
      - {always: spec.template.spec.network.nsxVPC, when: spec.template.spec.network}
    compare: {zeroCounts: {"*": spec.template.spec.network.nsxVPC}}

  - kind: VSphereMachineTemplate
    extends: fixed-template
    group: vmware.infrastructure.cluster.x-k8s.io
    compare: {defaults: [{path: spec.template.spec.powerOffMode, value: hard}]}
