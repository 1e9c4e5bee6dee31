# Allowed: a repair passes, even in mid-upgrade.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: general
  namespace: edge
spec:
  clusterName: edge
  replicas: 3
  template:
    spec:
      clusterName: edge
      version: v1.33.4
      deletion:
        nodeDrainTimeoutSeconds: 600
