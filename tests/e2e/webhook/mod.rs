//! The verdicts, through a real API server. CI runs these on the upstream CRDs too.

mod bulk;
mod clock;
mod competitor;
mod edits;
mod fixed_fields;
mod gitops;
mod more_kinds;
mod resuming;
mod stopped;
mod teardown;
mod traffic;

use serde_json::{Value, json};

use crate::support::{Cluster, Kubectl, Reply, eventually, objects};

const NODE_POOL: &str = "nodepool.hypershift.openshift.io/workers";
const DEPLOYMENT: &str = "machinedeployment.cluster.x-k8s.io/workers";

fn both_generations() -> [&'static Cluster; 2] {
    [Cluster::shared(), Cluster::shared_v1beta1()]
}

/// A fixture as it would stand in Git.
fn manifests(yaml: &str) -> Vec<Value> {
    let mut objects = objects(yaml);
    for object in &mut objects {
        object.as_object_mut().unwrap().remove("status");
    }
    objects
}

fn manifest(yaml: &str) -> Value {
    let [object] = manifests(yaml).try_into().unwrap();
    object
}

fn merged(object: &Value, patch: Value) -> Value {
    let mut object = object.clone();
    json_patch::merge(&mut object, &patch);
    object
}

/// Asserts that a request succeeded with no word from the guard.
#[track_caller]
fn assert_silent(reply: Reply) -> Value {
    let ours = reply.warnings.iter().any(|warning| warning.contains("\"["));
    assert!(!ours, "{reply:#?}");
    reply.ok()
}

fn try_scaling(ns: &Kubectl, pool: &Value) -> Reply {
    let path = format!("{}/scale?dryRun=All", ns.path(pool));
    ns.request("PATCH", &path, &json!({"spec": {"replicas": 9}}))
}

/// Waits until the guard has seen that `pool` upgrades, so that what passes next passes in spite
/// of that.
#[track_caller]
fn await_upgrading(ns: &Kubectl, pool: &Value) {
    eventually("a frozen pool", || {
        let reply = try_scaling(ns, pool);
        reply.is_denied("pool-upgrading").then_some(()).ok_or(reply)
    });
}

#[track_caller]
fn await_settled(ns: &Kubectl, pool: &Value) {
    eventually("a free pool", || {
        let reply = try_scaling(ns, pool);
        (reply.succeeded() && reply.warnings.is_empty())
            .then_some(())
            .ok_or(reply)
    });
}
