apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop, namespace: fleet}
spec:
  topology:
    classRef: {name: standard}
    version: v1.33.4
    variables:
      - {name: memory, value: 8192}
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
        - {name: web, class: worker, replicas: 30}
        - {name: db, class: worker, replicas: 3}
