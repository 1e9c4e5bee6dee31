//! Lifting a pause starts the rollout that waited behind it, so that is judged. It fails open.

use serde_json::{Value, json};

use super::*;
use crate::support::*;

const PAUSED: &str = "cluster.x-k8s.io/paused";

#[test]
fn a_resume_is_judged_by_field_and_by_annotation_and_fails_open() {
    let cluster = Cluster::builder().crds("cluster.x-k8s.io").start();
    cluster.install("manifests");
    let (guard, api) = (cluster.guard(&[]), cluster.generation);
    let freeze = json!({"freezes": [{"until": "2999-01-01T00:00:00Z"}]});
    let policy = json!({"apiVersion": "upgrade-guard.dev/v1alpha1", "kind": "GuardPolicy", "metadata": {"name": "frozen"}, "spec": freeze});
    cluster.apply("", &policy.to_string()).ok();

    let by_field = |is_on: bool| json!({"spec": {"paused": is_on}});
    let by_annotation =
        |is_on: bool| json!({"metadata": {"annotations": {PAUSED: is_on.then_some("")}}});
    let ways: [(&str, &dyn Fn(bool) -> Value); 4] = [
        ("cluster/prod", &by_field),
        ("cluster/prod", &by_annotation),
        ("machinedeployment/workers", &by_field),
        ("machinedeployment/workers", &by_annotation),
    ];
    let pending = api.standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.32.1"));
    let namespace = |at: usize| cluster.namespace(&format!("paused-{at}"));
    for (at, (target, pause)) in ways.into_iter().enumerate() {
        let ns = namespace(at);
        ns.load(&pending);
        ns.patch(target, &pause(true)).allowed();
        until("the resume to be refused", || {
            ns.patch(&format!("{target} --dry-run=server"), &pause(false))
                .is_denied("change-freeze")
        });
    }

    // `clusterctl move` creates the objects paused and with no status, and then unpauses them.
    let moved = cluster.namespace("moved");
    for mut object in manifests(&pending) {
        if object["kind"] == "Cluster" {
            object = merged(&object, by_field(true));
        }
        assert_silent(moved.request("POST", &moved.collection(&object), &object));
    }
    moved.patch("cluster/prod", &by_field(false)).allowed();

    drop(guard);
    for (at, (target, pause)) in ways.into_iter().enumerate() {
        namespace(at).patch(target, &pause(false)).allowed();
    }
}
