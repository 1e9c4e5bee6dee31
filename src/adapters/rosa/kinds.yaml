# A ROSA machine pool as its customer sees it. No API server holds these objects, which is why this
# file is not in profiles/: the modules beside it make them.
name: rosa-customers

bases:
  # The service reports no progress, so it has no clock: only its own word makes it stalled.
  machine-pool:
    role: pool
    version: {asked: spec.version, running: status.version}
    signals:
      upgrading: status.upgrading
      failure: status.failure
      trouble: status.note
      parked: [{when: status.scheduled, reason: it is scheduled for later}]
    compare: {zeroIsAbsent: spec}

# Every edit sends the pool's count again, and the vendor advises against any edit in mid-upgrade.
# So no field is a repair or cosmetic, and those that are not listed give a warning.
kinds:
  # Its spec holds the flags of `rosa edit machinepool`.
  - kind: MachinePool
    extends: machine-pool
    group: api.openshift.com
    edits:
      version: spec.version
      rollout: spec.{tuning-configs,kubelet-configs}
      scale: spec.{replicas,enable-autoscaling,min-replicas,max-replicas}

  # Its spec holds the arguments of Terraform's rhcs_hcp_machine_pool.
  - kind: MachinePool
    extends: machine-pool
    group: rhcs.terraform.io
    clusterScoped: true
    edits:
      version: spec.version
      rollout: spec.{tuning_configs,kubelet_configs}
      scale: spec.{replicas,autoscaling}
    immutable:
      - always:
          - spec.{cluster,name,subnet_id}
          - spec.aws_node_pool.{instance_type,tags,additional_security_group_ids,ec2_metadata_http_tokens,disk_size,image_type}
          - spec.aws_node_pool.{use_spot_instances,max_spot_price,capacity_reservation_id,capacity_reservation_preference}
    compare: {zeroCounts: {"*": spec.aws_node_pool.tags}}
    # The provider cancels a scheduled upgrade in this way, and fails once the upgrade has begun.
    allows: {rollback: true}

  # What the Nodes of a hosted cluster show of one pool.
  - kind: NodePool
    extends: machine-pool
    group: hypershift.openshift.io
    clusterScoped: true
    local: true
    replicas: {current: status.nodes, done: status.replaced}
    signals: {started: status.nodes, rolling: status.rolling}
