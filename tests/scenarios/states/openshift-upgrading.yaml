# On top of openshift: 70 minutes into the operators, before any node.
given:
  ClusterVersion/version:
    spec.desiredUpdate: {version: 4.17.12}
    status.desired: {version: 4.17.12, image: "registry.example/release@sha256:12"}
    status.history:
      - {state: Partial, version: 4.17.12, image: "registry.example/release@sha256:12", startedTime: "2026-03-02T10:50:00Z"}
      - {state: Completed, version: 4.17.9, image: "registry.example/release@sha256:9", completionTime: "2026-01-05T09:00:00Z"}
