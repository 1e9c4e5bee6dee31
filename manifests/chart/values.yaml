image:
  repository: upgrade-guard
  # Empty means the chart's appVersion.
  tag: ""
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
priorityClassName: system-cluster-critical

serviceMonitor:
  enabled: false
  labels: {}

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may call the webhook and read the metrics. Empty means anyone.
  webhookFrom: []
  metricsFrom: []

# The output of `upgrade-guard manifests --policy FILE`, to guard kinds of your own:
# --set-file generated=FILE
generated: ""
