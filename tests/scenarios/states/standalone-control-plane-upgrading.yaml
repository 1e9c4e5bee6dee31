given:
  KubeadmControlPlane/edge:
    spec.version: v1.34.1
    status.conditions: [{type: RollingOut, status: "True", lastTransitionTime: "2026-03-02T11:55:00Z"}]
