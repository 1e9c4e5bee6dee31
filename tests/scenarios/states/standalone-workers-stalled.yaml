# On top of standalone-workers-upgrading: the new machine has failed.
given:
  Machine/workers-a:
    status: {nodeRef: null, nodeInfo: null, failureMessage: 'unable to find image "ubuntu-1.34"'}
  Machine/workers-b: {status.conditions: null}
