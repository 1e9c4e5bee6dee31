apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: web, namespace: clusters, labels: {stage: production}}
spec:
  release: {image: "quay.io/openshift-release-dev/ocp-release:4.19.3-multi"}
