# Refused: one more node, while the pool upgrades.
apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata:
  name: workers
  namespace: clusters
spec:
  clusterName: shop
  replicas: 4
  release:
    image: quay.io/openshift-release-dev/ocp-release:4.15.33-multi
