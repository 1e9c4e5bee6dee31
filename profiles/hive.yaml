# Hive, which keeps pools for other OpenShift clusters.
name: hive
controllers:
  - system:serviceaccount:hive:hive-controllers
marks:
  restoreLabel: velero.io/restore-name

kinds:
  # Its status is filled only under the annotation hive.openshift.io/sync-clusterversion-status.
  # Without that, Hive's pools follow holds alone.
  - group: hive.openshift.io
    kind: ClusterDeployment
    role: cluster
    version:
      asked: status.clusterVersionStatus.desired.version
      running: status.clusterVersionStatus.history[state=Completed].version
    signals:
      started: spec.installed
      upgrading: status.clusterVersionStatus.history[0][state=Partial]
      since: status.clusterVersionStatus.history[0][state=Partial].startedTime
      stalledAfter: [{minutes: 180}]
      failure: status.clusterVersionStatus.conditions[type=Failing,status=True]
    edits: {cosmetic: spec}
    effects: {takesMachines: {cel: "!spec.?preserveOnDelete.orValue(false)"}}

  - group: hive.openshift.io
    kind: MachinePool
    role: pool
    scale: true
    links:
      cluster: [{group: hive.openshift.io, kind: ClusterDeployment, name: spec.clusterDeploymentRef.name}]
    replicas: {asked: spec.replicas, current: status.replicas}
    # spec.platform is only copied to MachineSets, which replace no machine, so it is at most a warning.
    edits:
      scale: spec.{replicas,autoscaling}
      cosmetic: spec.{labels,machineLabels,taints}
    # Hive also freezes spec.platform, unless an annotation that may come in the same edit frees it.
    immutable:
      - always: spec.{clusterDeploymentRef,name}
      - always: spec.platform
        unless: metadata.annotations[hive.openshift.io/override-machinepool-platform={true,True,TRUE,t,T,1}]
        advice: set the annotation hive.openshift.io/override-machinepool-platform to "true" in the same edit
    compare: {zeroCounts: {"*": "spec.{replicas,autoscaling}"}}
