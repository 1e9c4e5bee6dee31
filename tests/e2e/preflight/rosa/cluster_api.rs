//! The webhook, for a customer who manages ROSA through Cluster API.

use super::*;

#[test]
fn a_machine_pool_cannot_be_scaled_until_its_rosa_half_has_upgraded() {
    let ns = Cluster::shared().namespace("rosa");
    let state = &objects(include_str!("../../../scenarios/states/rosa.yaml"))[0];
    let objects = state["objects"].as_array().unwrap();
    for object in objects {
        ns.store(object.clone());
    }
    let reports = |upgrading: &str, reason: &str| {
        let mut half = objects[3].clone();
        half["spec"]["version"] = "4.17.31".into();
        half["status"] = json!({"ready": true, "conditions": [{
            "type": "RosaMachinePoolUpgrading", "status": upgrading, "reason": reason,
            "lastTransitionTime": super::super::platforms::minutes_ago(42),
        }]});
        ns.store(half);
    };
    let scale =
        || ns.kubectl("scale machinepool.cluster.x-k8s.io/rosa --replicas=3 --dry-run=server");
    let edit = |target: &str, spec: Value| {
        ns.patch(
            &format!("{target} --dry-run=server"),
            &json!({"spec": spec}),
        )
    };

    reports("True", "started");
    until("the refusal", || scale().is_denied("pool-upgrading"));
    edit("rosamachinepool/rosa", json!({"version": "4.18.9"})).denied("pool-upgrading");
    edit(
        "rosamachinepool/rosa",
        json!({"nodeDrainGracePeriod": "10m"}),
    )
    .allowed();
    edit("rosamachinepool/rosa", json!({"nodePoolName": "other"})).denied("immutable-change");
    edit("rosacontrolplane/rosa", json!({"rosaClusterName": "other"})).denied("immutable-change");

    reports("False", "upgraded");
    until("the scaling to pass", || scale().is_allowed());
    until("the next upgrade to pass", || {
        edit("rosacontrolplane/rosa", json!({"version": "4.19.3"})).is_allowed()
    });
}
