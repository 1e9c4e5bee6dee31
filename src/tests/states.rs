//! What a pool is taken to be doing, where its platform's signals are stale, missing or elsewhere.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::{fleet, loader, now};
use crate::engine::findings::activity;
use crate::engine::fleet::View;
use crate::engine::policy::PolicySet;

/// The activity of the pool `name`, with its situation and progress, `hours` after the scenarios' time.
fn describe(objects: &[Value], name: &str, hours: i64) -> String {
    let (fleet, now) = (fleet(objects), now() + SignedDuration::from_hours(hours));
    let view = View::new(&fleet, PolicySet::defaults(), now);
    let is_it = |facts: &crate::engine::facts::Facts| {
        facts.id.name == name && facts.machine_group().is_some()
    };
    let state = view.state(view.sorted(is_it).last().unwrap());
    let progress = activity::progress(&state, now).filter(|_| state.is_busy());
    let fixable = if state.accepts_fix() {
        "; open to a fix"
    } else {
        ""
    };
    format!(
        "{}: {}; {}{fixable}",
        state.reported_activity(),
        activity::doing(&state),
        progress.unwrap_or_default()
    )
}

fn given(states: &[&str], changes: Value) -> Vec<Value> {
    let mut objects = loader::state(states);
    loader::apply(&mut objects, &serde_json::from_value(changes).unwrap());
    objects
}

const SETTLED: &str = "settled: is settled; none is reported yet";

#[test]
fn a_stale_count_does_not_outlast_an_update_in_place() {
    let states = ["hypershift", "hypershift-in-place"];
    let pool = |changes: Value| given(&states, json!({"NodePool/workers-1": changes}));
    assert_eq!(describe(&pool(json!({})), "workers-1", 720), SETTLED);
    let newer = json!({"status.nodesInfo.nodeVersions.0.ocpVersion": "4.15.33"});
    assert_eq!(describe(&pool(newer), "workers-1", 720), SETTLED);

    let next = json!({"spec.release.image": "registry.example/release:4.15.33-multi"});
    let upgrading = describe(&pool(next), "workers-1", 0);
    assert!(
        upgrading.contains("upgrading from 4.15.20 to 4.15.33"),
        "{upgrading}"
    );
    // A node that was to be replaced, and is still there, is real.
    let replaced = json!({"spec.management.upgradeType": "Replace"});
    let behind = describe(&pool(replaced), "workers-1", 0);
    assert!(behind.contains("from 4.15.14 to 4.15.20"), "{behind}");
}

#[test]
fn an_upgrade_to_an_unlisted_digest_starts_from_what_ran() {
    let digest =
        json!({"NodePool/workers-1": {"spec.release.image": "registry.example/release@sha256:ff"}});
    let objects = given(&["hypershift", "hypershift-pool-upgrading"], digest);
    let said = describe(&objects, "workers-1", 0);
    assert!(
        said.contains("from 4.15.14 to an unknown version"),
        "{said}"
    );
}

#[test]
fn a_pool_that_waits_for_its_first_node_is_scaling() {
    let unready = json!({"type": "AllMachinesReady", "status": "False", "reason": "NoMachines"});
    let changes =
        json!({"spec.replicas": 1, "status.replicas": null, "status.conditions.1": unready});
    let objects = given(&["hypershift"], json!({"NodePool/workers-1": changes}));
    assert!(describe(&objects, "workers-1", 0).starts_with("scaling"));
}

#[test]
fn a_failed_pool_at_rest_is_open_to_its_fix() {
    let invalid =
        json!({"type": "ValidMachineConfig", "status": "False", "message": "no ConfigMap"});
    let objects = given(
        &["hypershift"],
        json!({"NodePool/workers-1": {"status.conditions.1": invalid}}),
    );
    assert_eq!(
        describe(&objects, "workers-1", 0),
        format!("{SETTLED}; open to a fix")
    );
    assert_eq!(describe(&objects, "workers-2", 0), SETTLED);
}

#[test]
fn a_rollout_at_the_same_version_stalls_unless_standing_still_is_normal() {
    let states = ["standalone", "standalone-workers-rolling"];
    let pool = |changes: Value| given(&states, json!({"MachineDeployment/workers": changes}));
    assert_eq!(
        describe(&pool(json!({})), "workers", 0),
        "rolling: is replacing its machines; 1 of 2 nodes done, started 30m ago, about 30m left"
    );
    assert_eq!(
        describe(&pool(json!({})), "workers", 1),
        "stalled: has stalled while replacing its machines; 1 of 2 nodes done, started 1h30m ago, last moved 1h20m ago; open to a fix"
    );
    let paused = describe(&pool(json!({"spec.paused": true})), "workers", 720);
    assert!(paused.starts_with("rolling: is paused"), "{paused}");
    let on_delete = pool(json!({"spec.rollout.strategy.type": "OnDelete"}));
    let on_delete = describe(&on_delete, "workers", 720);
    assert!(
        on_delete.starts_with("waiting: has machines to replace (its strategy is OnDelete)"),
        "{on_delete}"
    );
}

#[test]
fn drifted_nodes_stall_only_where_the_budget_lets_them_go() {
    let drifted = json!([{"type": "Drifted", "status": "True", "lastTransitionTime": loader::NOW}]);
    for (budget, hours, expected) in [
        (
            json!({"nodes": "10%"}),
            0,
            "rolling: is replacing its machines; 0 of 1 node done",
        ),
        (json!({"nodes": "10%"}), 2, "stalled"),
        (json!({"nodes": "0", "reasons": ["Empty"]}), 2, "stalled"),
        (json!({"nodes": "0"}), 720, "waiting"),
        (
            json!({"nodes": "0%", "reasons": ["Drifted"]}),
            720,
            "waiting",
        ),
        (
            json!({"nodes": "0", "schedule": "0 0 * * 1", "duration": "120h"}),
            100,
            "rolling",
        ),
    ] {
        let changes = json!({
            "NodeClaim/spot-a": {"status.conditions": drifted},
            "NodePool/spot": {"spec.disruption.budgets": [budget]},
        });
        let said = describe(
            &given(&["openshift", "followed-templates"], changes),
            "spot",
            hours,
        );
        assert!(
            said.starts_with(expected),
            "{budget} after {hours}h: {said}"
        );
    }
}

#[test]
fn machines_whose_image_has_an_old_kubelet_have_stalled_at_once() {
    let machine = json!({"spec.version": "v1.34.1", "metadata.creationTimestamp": loader::NOW});
    let mut changes = json!({
        "KubeadmControlPlane/edge": {"spec.version": "v1.34.1", "status.version": "v1.34.1"},
        "MachineDeployment/workers": {"spec.template.spec.version": "v1.34.1"},
        "Machine/edge-a": {"spec.version": "v1.34.1", "status.nodeInfo.kubeletVersion": "v1.34.1"},
        "Machine/workers-a": machine,
        "Machine/workers-b": machine,
    });
    let said = |changes: &Value| describe(&given(&["standalone"], changes.clone()), "workers", 0);
    assert!(said(&changes).starts_with("stalled"), "{}", said(&changes));
    changes["Machine/workers-b"]["status.conditions"] =
        json!([{"type": "Updating", "status": "True"}]);
    assert!(
        said(&changes).starts_with("upgrading"),
        "{}",
        said(&changes)
    );
}

#[test]
fn a_rancher_cluster_counts_once_beside_its_cluster_api_twin() {
    let mut objects = loader::state(&["rancher"]);
    let clusters = |objects: &[Value]| {
        let fleet = fleet(objects);
        View::new(&fleet, PolicySet::defaults(), now())
            .clusters()
            .len()
    };
    assert_eq!(clusters(&objects), 1);
    objects.push(json!({
        "apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster",
        "metadata": {"name": "lab", "namespace": "lab"},
        "spec": {"controlPlaneRef": {"apiGroup": "rke.cattle.io", "kind": "RKEControlPlane", "name": "lab"}},
    }));
    assert_eq!(clusters(&objects), 1);
}

#[test]
fn a_machine_that_goes_in_a_scale_down_is_no_rollout() {
    let mut machine = json!({"status.conditions": [{"type": "UpToDate", "status": "False"}]});
    let said = |machine: &Value| {
        let changes = json!({"MachineDeployment/workers": {"spec.replicas": 1}, "Machine/workers-b": machine});
        describe(&given(&["standalone"], changes), "workers", 0)
    };
    assert!(said(&machine).starts_with("rolling"), "{}", said(&machine));
    machine["metadata.deletionTimestamp"] = loader::NOW.into();
    assert!(said(&machine).starts_with("scaling"), "{}", said(&machine));
}
