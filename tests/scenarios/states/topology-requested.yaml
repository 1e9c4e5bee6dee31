# The moment after the write: no controller has noticed yet.
given:
  Cluster/prod: {spec.topology.version: v1.34.1}
