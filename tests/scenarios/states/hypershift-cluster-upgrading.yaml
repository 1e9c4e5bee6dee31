given:
  HostedCluster/prod:
    status.version.history.0: {state: Partial, startedTime: "2026-03-02T11:45:00Z", completionTime: null}
