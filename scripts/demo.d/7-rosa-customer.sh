#!/usr/bin/env bash
scene "ROSA again, for a customer, who has no management cluster"
samples=${repository:?}/tests/e2e/preflight/rosa
cp "$samples"/{pool,plan}.json .
ln -s "$samples/stand-in/rosa" "${work:?}/bin"

say "With the rosa command. Here it is a stand-in, which describes a pool in mid-upgrade."
edit='upgrade-guard rosa edit machinepool -c prod workers-1 --replicas 3'
fails '[pool-upgrading]' "$edit"

say "With Terraform, between plan and apply."
fails '[pool-upgrading]' 'upgrade-guard check --terraform-plan plan.json'

say "Nothing can stop the web console, but the cluster's own Nodes show the upgrade."
kubelet worker-old v1.28.9+416ecaf True 'hypershift.openshift.io/nodePool: prod-workers-1'
kubelet worker-new v1.28.13+2ca1a23 True 'hypershift.openshift.io/nodePool: prod-workers-1'
fails 'prod-workers-1 is upgrading' 'upgrade-guard preflight --from 4.15.33'
kubectl delete nodes --all >/dev/null

say "The wait ends only when the pool itself reports 4.15.33. Then the edit runs."
sed '/scheduledUpgrade/d; s/4\.15\.14/4.15.33/' pool.json >next.json
run 'upgrade-guard rosa wait machinepool -c prod workers-1'
run "$edit"

say "Through Cluster API, the webhook itself refuses, whatever tool sends the edit."
kubectl create namespace rosa >/dev/null
load <<YAML
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: ROSAMachinePool
metadata: {name: workers-1, namespace: rosa}
spec: {nodePoolName: workers-1, instanceType: m7i.xlarge, version: 4.15.33}
status:
  conditions:
    - {type: RosaMachinePoolUpgrading, status: "True", reason: started, lastTransitionTime: "$(minutes_ago 42)"}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata: {name: workers-1, namespace: rosa}
spec:
  clusterName: prod
  replicas: 2
  template:
    spec:
      infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: ROSAMachinePool, name: workers-1}
status: {replicas: 2, readyReplicas: 2}
YAML
refused pool-upgrading 'kubectl -n rosa scale machinepool.cluster.x-k8s.io/workers-1 --replicas=3'
