#!/usr/bin/env bash
scene "Stages: one commit upgrades staging, and production only after a soak"

# staged_cluster NAMESPACE VERSION [MINUTES_SINCE_IT_ARRIVED]
staged_cluster() {
  local history
  history="{state: Partial, version: $2, startedTime: '$(minutes_ago 12)'}, {state: Completed, version: 4.18.9}"
  [[ -z ${3:-} ]] || history="{state: Completed, version: $2, completionTime: '$(minutes_ago "$3")'}"
  load <<YAML
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: web, namespace: $1}
spec:
  release: {image: "${release:?}:$2-multi"}
status:
  version: {desired: {version: $2}, history: [$history]}
YAML
}

for stage in staging production; do
  kubectl create namespace "$stage" >/dev/null
  staged_cluster "$stage" 4.18.9 90000
  cat >"$stage.yaml" <<YAML
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {name: web, namespace: $stage}
spec:
  release: {image: "$release:4.19.3-multi"}
YAML
done
cat >stages.yaml <<'YAML'
apiVersion: upgrade-guard.dev/v1alpha1
kind: GuardPolicy
metadata: {name: staging}
spec:
  scope: {namespaces: [staging]}
---
apiVersion: upgrade-guard.dev/v1alpha1
kind: GuardPolicy
metadata: {name: production}
spec:
  scope: {namespaces: [production]}
  after: {policy: staging, soak: 24h}
YAML
run 'cat stages.yaml'
run 'kubectl apply -f stages.yaml'

say "The commit takes both to 4.19.3. A GitOps tool applies it again and again, as here."
sync='kubectl apply --server-side --force-conflicts -f'
accepted "$sync staging.yaml"
staged_cluster staging 4.19.3
await fails_with 'still on its way' "$sync production.yaml --dry-run=server"
refused not-proven "$sync production.yaml"

is_queued() { [[ $(upgrade-guard status -n production) == *queued* ]]; }
await is_queued
run 'upgrade-guard status -n production'

say "Staging arrived an hour ago."
staged_cluster staging 4.19.3 60
await fails_with 'soaks until' "$sync production.yaml --dry-run=server"
refused not-proven "$sync production.yaml"

say "A day later, the next retry passes."
staged_cluster staging 4.19.3 1500
accepted "$sync production.yaml"
