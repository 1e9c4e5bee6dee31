#!/usr/bin/env bash
scene "Cluster API: one line of a ClusterClass replaces machines across the fleet"
say "Three clusters share a class. One of them, shop, is in the middle of an upgrade."

# The demo's API server has the older generation of Cluster API, which spells three things otherwise.
as_v1beta1() {
  sed -e 's|/v1beta2|/v1beta1|' -e 's|templateRef:|ref:|' -e 's|classRef: {name: standard}|class: standard|' \
    -e 's|^        bootstrap:|        template:\
          bootstrap:|' -e 's|^        infrastructure:|          infrastructure:|' -e 's|^          ref:|            ref:|' \
    -e "s|2026-03-02T09:36:00Z|$(minutes_ago 24)|" "${repository:?}/examples/class-edit/$1"
}

kubectl create namespace fleet >/dev/null
as_v1beta1 state.yaml | each_object load
as_v1beta1 more-memory.yaml >class.yaml

say "The edit gives production workers more memory. The plan names the machines, and spares the sandbox."
fails 'replaces 42 machines in 2 clusters' 'upgrade-guard check -f class.yaml'

say "The webhook computes the same."
refused class-in-use 'kubectl apply --server-side --force-conflicts -f class.yaml'

say "An edit that changes no machine passes, even now."
sed -e 's/32768/16384/' -e 's/name: memory/name: worker-memory/' class.yaml >renamed.yaml
accepted 'kubectl apply --server-side --force-conflicts -f renamed.yaml'
