//! OpenShift's upgrades in place, in saved state. No Machine shows how far they are.

use super::platforms::{cluster_version, config_pool, minutes_ago};
use super::*;

fn run(words: &str, objects: &[Value]) -> Output {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    let words = words.split_whitespace().chain(["--state", "-"]);
    binary().args(words).run_with(&list.to_string())
}

#[track_caller]
fn judge(words: &str, objects: &[Value]) -> Judgement {
    Judgement::of(&run(&format!("{words} -o json"), objects))
}

#[test]
fn a_long_upgrade_stalls_only_when_no_pool_has_begun_and_no_node_has_restarted() {
    let audit = |pool_began: i64, node_created: i64, node_ready: i64| {
        let mut cluster = cluster_version("4.17.3", "4.16.20");
        cluster["status"]["history"][0]["startedTime"] = minutes_ago(180).into();
        let mut pool = config_pool("rendered-b", "rendered-a");
        pool["status"]["conditions"][0]["lastTransitionTime"] = minutes_ago(pool_began).into();
        let mut node = node("w", "v1.30.4").0;
        node["metadata"]["creationTimestamp"] = minutes_ago(node_created).into();
        node["status"]["conditions"][0]["lastTransitionTime"] = minutes_ago(node_ready).into();
        judge("audit", &[cluster, pool, node])
    };
    audit(20, 9000, 9000).is(&[]);
    audit(120, 9000, 20).is(&[]);
    // The ClusterVersion is allowed three hours for a step, and the pool only one.
    audit(120, 9000, 100).is(&["deny upgrade-stalled"]);
    // An autoscaler's new node is no progress.
    audit(120, 25, 20).is(&["deny upgrade-stalled"]);
}

#[test]
fn a_pool_that_is_not_done_is_a_warning_and_a_paused_one_is_called_paused() {
    let cluster = cluster_version("4.17.3", "4.17.3");
    let preflight = |pool: &Value| judge("preflight --to 4.18.2", &[cluster.clone(), pool.clone()]);
    preflight(&config_pool("rendered-b", "rendered-b")).is(&[]);
    let mut pool = config_pool("rendered-b", "rendered-a");
    preflight(&pool)
        .is(&["warn rollout-in-progress"])
        .says("worker is replacing");
    pool["spec"]["paused"] = true.into();
    preflight(&pool)
        .is(&["warn not-upgradeable", "warn rollout-in-progress"])
        .says("worker is paused");
    let status = run("status", &[cluster, pool]).stdout;
    assert!(status.contains("it is paused"), "{status}");
}

#[test]
fn what_openshift_says_against_an_upgrade_is_heeded() {
    const STOPPED: &[&str] = &["deny not-upgradeable"];
    const WARNED: &[&str] = &["warn not-upgradeable"];
    let is = |kind: &str, status: &str| json!({"status": {"conditions": [{"type": kind, "status": status, "message": "see the operator"}]}});
    let paused = |name: &str| json!({"metadata": {"name": name}, "spec": {"paused": true}});
    let state = |of_cluster: &Value, of_pool: &Value| {
        let mut objects = vec![cluster_version("4.17.3", "4.17.3"), config_pool("a", "a")];
        json_patch::merge(&mut objects[0], of_cluster);
        json_patch::merge(&mut objects[1], of_pool);
        objects
    };
    let well = json!({});
    for (objects, minor, patch, no_target) in [
        (
            state(&is("Upgradeable", "True"), &well),
            &[][..],
            &[][..],
            &[][..],
        ),
        (
            state(&is("Upgradeable", "False"), &well),
            STOPPED,
            &[],
            WARNED,
        ),
        (
            state(&is("Failing", "True"), &well),
            STOPPED,
            STOPPED,
            STOPPED,
        ),
        (
            state(&well, &is("NodeDegraded", "True")),
            STOPPED,
            STOPPED,
            STOPPED,
        ),
        (state(&well, &paused("master")), STOPPED, STOPPED, STOPPED),
        (state(&well, &paused("worker")), WARNED, &[], WARNED),
    ] {
        judge("preflight --to 4.18.2", &objects).is(minor);
        judge("preflight --to 4.17.9", &objects).is(patch);
        judge("preflight", &objects).is(no_target);
    }
    let mut lenient = state(&is("Failing", "True"), &well);
    lenient.push(json!({
        "apiVersion": "upgrade-guard.dev/v1alpha1", "kind": "GuardPolicy", "metadata": {"name": "lenient"},
        "spec": {"rules": {"not-upgradeable": "warn"}},
    }));
    judge("preflight --to 4.17.9", &lenient)
        .is(WARNED)
        .says("Failing: see the operator");
}

#[test]
fn an_openshift_target_on_another_cluster_is_pointed_out() {
    let master = node("cp-0", "v1.30.4").control_plane().0;
    let remarks = |objects: &[Value]| run("preflight --to 4.18", objects).stderr;
    assert!(remarks(std::slice::from_ref(&master)).contains("no ClusterVersion"));
    assert_eq!(remarks(&[master, cluster_version("4.17.3", "4.17.3")]), "");
}

#[test]
fn the_scan_shows_a_hold_that_covers_a_pool_and_not_its_cluster() {
    let audit = |held: &str| {
        let pool = json!({
            "apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet",
            "metadata": {"name": "zone-a", "namespace": "machines"},
        });
        let hold = json!({
            "apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
            "metadata": {"name": "upgrade-guard-hold", "namespace": held, "labels": {"upgrade-guard.dev/hold": "v1"}},
            "spec": {"holderIdentity": "operator", "renewTime": minutes_ago(1), "leaseDurationSeconds": 3600},
        });
        judge(
            "audit -A",
            &[cluster_version("4.17.3", "4.17.3"), pool, hold],
        )
    };
    audit("machines").is(&["warn held"]);
    audit("kube-system").is(&["warn held"]);
    audit("elsewhere").is(&[]);
}
