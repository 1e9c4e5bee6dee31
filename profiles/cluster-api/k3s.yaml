# Cluster API's k3s providers. Their kinds need nothing beyond the contract.
name: cluster-api-k3s
controllers:
  - system:serviceaccount:capi-k3s-control-plane-system:default
  - system:serviceaccount:capi-k3s-bootstrap-system:default
