# On top of rancher: the machine config of its pool.
objects:
  - {apiVersion: rke-machine-config.cattle.io/v1, kind: Amazonec2Config, metadata: {name: a, namespace: lab}, instanceType: small, sshKeyContents: first-secret}
