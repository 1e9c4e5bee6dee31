image:
  repository: upgrade-guard
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:..., used in place of the tag.
  digest: ""
imagePullSecrets: []
replicas: 2

# enforce, warn or audit. The last two always fail open.
mode: enforce
# What happens to people's spec edits while the guard is down: Fail or Ignore.
failurePolicy: Fail

# GKE's control plane reaches pods on 443 and 10250 only. On Fargate and on the host network 10250
# is the kubelet's, so choose another.
port: 10250
probePort: 8080
# For a control plane that cannot reach the pod network. Pod Security `restricted` forbids it.
hostNetwork: false

certificate:
  # self          the guard makes and renews its own
  # cert-manager  cert-manager issues it
  # openshift     OpenShift's service CA issues it
  # secret        you provide the TLS Secret `upgrade-guard-serving`, and its CA below
  source: self
  # PEM, for the source `secret`.
  ca: ""

resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 256Mi}
nodeSelector: {}
tolerations: []
affinity: {}
# Empty spreads the replicas over nodes and zones where that is possible.
topologySpreadConstraints: []
# A system-* class comes with the ResourceQuota that GKE asks for.
priorityClassName: system-cluster-critical

# Labels for every object and for the pods.
commonLabels: {}
podLabels: {}
podAnnotations: {}
serviceAccount:
  annotations: {}
# Laid over the chart's own settings for the pod and for the container, which meet Pod Security
# `restricted`.
podSecurityContext: {}
securityContext: {}
# More flags for `upgrade-guard serve`, and more entries for the container's `env`.
extraArgs: []
extraEnv: []

# Both need the Prometheus Operator. Give them the labels that your Prometheus selects by.
serviceMonitor:
  enabled: false
  labels: {}
  # Such as 30s. Empty means Prometheus's own.
  interval: ""
alerts:
  enabled: false
  labels: {}

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may call the webhook: the addresses that your API servers call from,
  # such as [{ipBlock: {cidr: 10.0.0.0/28}}]. Empty means anyone, since a wrong guess would block edits.
  webhookFrom: []
  # Peers that may read the metrics. Empty means anyone.
  metricsFrom:
    - namespaceSelector: {}
      podSelector:
        matchLabels: {app.kubernetes.io/name: prometheus}
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}

# The output of `upgrade-guard manifests --policy FILE`, to guard kinds of your own:
# --set-file generated=FILE
generated: ""
