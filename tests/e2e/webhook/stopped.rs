//! With the guard installed and no replica running, only people's spec edits wait.

use serde_json::{Value, json};

use super::*;
use crate::support::*;

#[test]
fn only_spec_edits_by_people_need_the_guard() {
    let cluster = Cluster::builder().start();
    let (ns, api) = (cluster.namespace("fleet"), cluster.generation);
    cluster.install("manifests");
    let fleet = api.standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.32.1"));
    ns.load(&(fleet + &fixtures::hosted("4.15.33", "4.15.33", "4.15.14")));
    let pool = manifest(&api.deployment("workers", "v1.33.4", "small"));
    let node_pool = manifest(&fixtures::node_pool("workers", "4.15.33", "4.15.33"));
    let edit = |user: &str, object: &Value, patch: &Value| {
        let path = format!("{}?dryRun=All", ns.path(object));
        ns.as_user(user).request("PATCH", &path, patch)
    };
    let scale = json!({"spec": {"replicas": 5}});
    let waits = |user: &str, object: &Value| {
        let reply = edit(user, object, &scale);
        let closed = reply
            .message()
            .contains("failed calling webhook \"spec.upgrade-guard.dev\"");
        closed.then_some(()).ok_or(reply)
    };
    eventually("the registration", || waits("operator", &pool));
    waits("operator", &node_pool).unwrap();
    waits(FLUX, &pool).unwrap();
    waits("system:serviceaccount:capi-system-2:capi-manager", &pool).unwrap();

    // Controllers, by name and under other names.
    let renamed = "system:serviceaccount:platform:cluster-api";
    edit(CONTROLLER, &pool, &scale).ok();
    edit(
        "system:serviceaccount:hypershift:operator",
        &node_pool,
        &scale,
    )
    .ok();
    let probe = json!({"metadata": {"annotations": {"topology.cluster.x-k8s.io/dry-run": ""}}});
    edit(renamed, &pool, &merged(&scale, probe)).ok();
    let marked = |name: &str, metadata: Value| {
        let pool = manifest(&api.deployment(name, "v1.33.4", "small"));
        ns.store(merged(&pool, json!({"metadata": metadata})))
    };
    let generated = marked(
        "generated",
        json!({"labels": {"topology.cluster.x-k8s.io/owned": ""}}),
    );
    edit(renamed, &generated, &scale).ok();
    waits("operator", &generated).unwrap();
    let hosted = marked(
        "hosted",
        json!({"annotations": {"hypershift.openshift.io/nodePool": "a/b"}}),
    );
    edit("operator", &hosted, &scale).ok();
    let machine = manifest(&api.machine("workers-0", Some("workers"), "v1.32.1"));
    edit(
        renamed,
        &machine,
        &json!({"spec": {"providerID": "vsphere://1"}}),
    )
    .ok();

    // Autoscalers.
    try_scaling(
        &ns.as_user("system:serviceaccount:autoscaling:autoscaler"),
        &pool,
    )
    .ok();

    // No-ops, metadata and status.
    ns.as_user(FLUX)
        .apply("--server-side", &pool.to_string())
        .ok();
    let metadata = json!({"labels": {"a": "b"}, "annotations": {"c": "d"}, "finalizers": ["example.com/held"]});
    ns.request("PATCH", &ns.path(&pool), &json!({"metadata": metadata}))
        .ok();
    ns.request(
        "PATCH",
        &format!("{}/status", ns.path(&pool)),
        &json!({"status": {"replicas": 2}}),
    )
    .ok();

    // Creations, deletions, and anything on what is being deleted.
    ns.apply("", &api.deployment("another", "v1.33.4", "small"))
        .ok();
    ns.kubectl(&format!(
        "delete --wait=false {DEPLOYMENT} {NODE_POOL} vspheremachinetemplate/small"
    ))
    .ok();
    edit("operator", &pool, &scale).ok();

    // The one setting that opens the rest.
    cluster.install("manifests/overlays/fail-open");
    until("the open registration", || {
        edit("operator", &generated, &scale).succeeded()
    });
}
