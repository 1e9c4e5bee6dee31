given:
  KubeadmControlPlane/edge: {spec.version: v1.34.1, status.version: v1.34.1}
  Machine/edge-a: {spec.version: v1.34.1, status.nodeInfo.kubeletVersion: v1.34.1}
