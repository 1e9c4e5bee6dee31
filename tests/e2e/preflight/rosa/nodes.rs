//! `status`, `wait` and `preflight` in the customer's cluster, which has Nodes and no NodePool.

use super::super::platforms::cluster_version;
use super::*;

const OLD: &str = "v1.28.9+416ecaf";
const NEW: &str = "v1.28.13+2ca1a23";

fn worker(name: &str, kubelet: &str, machine_set: &str, is_outdated: bool) -> Value {
    let mut node = node(name, kubelet)
        .label("hypershift.openshift.io/nodePool", "prod-workers-1")
        .0;
    node["metadata"]["annotations"] = json!({"cluster.x-k8s.io/owner-name": machine_set});
    if is_outdated {
        node["spec"]["taints"] = json!([{"key": "node.cluster.x-k8s.io/outdated-revision", "effect": "PreferNoSchedule"}]);
    }
    node
}

#[test]
fn a_rolling_pool_shows_in_a_live_cluster_until_its_last_old_node_is_gone() {
    let cluster = Cluster::builder().crds("config.openshift.io").start();
    cluster.store(cluster_version("4.15.33", "4.15.33"));
    for node in [
        worker("a", OLD, "one", true),
        worker("b", OLD, "one", true),
        worker("c", NEW, "two", false),
    ] {
        cluster.store(node);
    }
    let run = |words: &str| cluster.binary().args(words.split(' ')).run();
    let wait = "wait nodepool/prod-workers-1 --timeout 0";
    Judgement::of(&run("preflight --to 4.16.20 -o json"))
        .is(&["deny cluster-upgrading"])
        .says(&format!(
            "NodePool prod-workers-1 is upgrading from {OLD} to {NEW}"
        ))
        .says("1 of 3 nodes done");
    let status = run("status").ok();
    let row = status
        .lines()
        .find(|line| line.contains("NodePool prod-workers-1"));
    assert!(
        row.is_some_and(|line| line.contains("upgrading") && line.contains("1/3")),
        "{status}"
    );
    assert_eq!(run(wait).code, Some(1));

    cluster.kubectl("delete node a b").ok();
    Judgement::of(&run("preflight --to 4.16.20 -o json")).is(&[]);
    run(wait).ok();
}

#[test]
fn each_sign_of_a_rollout_is_enough() {
    let imaged = |mut node: Value, image: &str| {
        node["status"]["nodeInfo"]["osImage"] = image.into();
        node
    };
    let old = || worker("a", OLD, "one", false);
    for (nodes, activity) in [
        ([old(), worker("b", OLD, "one", false)], "settled"),
        ([old(), worker("b", OLD, "one", true)], "rolling"),
        ([old(), worker("b", OLD, "two", false)], "rolling"),
        ([old(), worker("b", NEW, "one", false)], "upgrading"),
        (
            [
                imaged(old(), "CoreOS 415.1"),
                imaged(worker("b", OLD, "one", false), "CoreOS 415.2"),
            ],
            "upgrading",
        ),
    ] {
        let items = [&[cluster_version("4.15.33", "4.15.33")][..], &nodes].concat();
        let state = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
        let run = |command| {
            binary()
                .args([command, "-o", "json", "--state", "-"])
                .run_with(&state)
        };
        assert_eq!(
            run("status").json()["clusters"][0]["members"][0]["activity"],
            activity
        );
        let findings: &[&str] = if activity == "settled" {
            &[]
        } else {
            &["deny cluster-upgrading"]
        };
        Judgement::of(&run("preflight")).is(findings);
    }
}
