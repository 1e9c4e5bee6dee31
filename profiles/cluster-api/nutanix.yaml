# Cluster API's Nutanix provider. Its templates need nothing beyond the contract.
name: cluster-api-nutanix
controllers:
  - system:serviceaccount:capx-system:capx-controller-manager
