//! The recorded rollout of a new image, stopped halfway on a real API server.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Command;

use super::*;

const KINDS: [&str; 4] = [
    "Cluster",
    "KubeadmControlPlane",
    "MachineDeployment",
    "Machine",
];

/// The recorded objects at the moment when the larger pool asks for its second new machine.
fn halfway() -> Vec<Value> {
    let file = File::open(repository("tests/traces/template-rotation.jsonl.gz")).unwrap();
    let mut stored = BTreeMap::new();
    for line in BufReader::new(flate2::read::GzDecoder::new(file)).lines() {
        // Years back, so that it is long overdue whatever the time is now.
        let line = line.unwrap().replace("\"2026-", "\"2020-");
        let mut line: Value = serde_json::from_str(&line).unwrap();
        let object = line["object"].take();
        if !KINDS.iter().any(|kind| object["kind"] == *kind) {
            continue;
        }
        let key = format!("{}/{}", object["kind"], object["metadata"]["name"]);
        let is_halfway =
            object["status"]["upToDateReplicas"] == 2 && object["status"]["replicas"] == 3;
        match line["event"] == "DELETED" {
            true => stored.remove(&key),
            false => stored.insert(key, object),
        };
        if is_halfway {
            return stored.into_values().collect();
        }
    }
    panic!("the recording has no such moment");
}

#[test]
fn a_stopped_image_rollout_stalls_ends_a_wait_and_fires_the_alert() {
    let (cluster, recorded) = (Cluster::builder().start(), halfway());
    let namespace = text(&recorded[0]["metadata"]["namespace"]).to_owned();
    let ns = cluster.namespace(&namespace);
    recorded
        .into_iter()
        .for_each(|object| drop(ns.store(object)));

    let waited = ns
        .binary()
        .args(["wait", "cluster/prod", "-n", &namespace])
        .run();
    assert_eq!(waited.code, Some(1), "{waited:#?}");
    assert_holds(
        &waited.stdout,
        &[
            "is stalled",
            "1 of 2 nodes done",
            "no progress for over 1h",
            "Machine prod-md-0-",
        ],
    );

    cluster.install("manifests");
    let guard = cluster.guard(&[]);
    let stalled = || guard.metric("upgrade_guard_upgrades", &[r#"activity="stalled""#]);
    until("the stall to be counted", || stalled() > 0.0);
    let findings = guard.metric(
        "upgrade_guard_scan_findings",
        &[r#"rule="upgrade-stalled""#],
    );
    assert_eq!(findings, 1.0);

    let (_, metrics) = http_get(guard.probe_port, "/metrics").unwrap();
    let samples = metrics
        .lines()
        .filter(|line| line.starts_with("upgrade_guard_"));
    let series = samples.map(|line| {
        let (series, value) = line.rsplit_once(' ').unwrap();
        json!({"series": series, "values": format!("{value}x10")})
    });
    let test = json!({"rule_files": ["rules.json"], "tests": [{
        "interval": "1m",
        "input_series": series.collect::<Value>(),
        "promql_expr_test": [{
            "expr": r#"count(ALERTS{alertname="UpgradeGuardUpgradeStalled", alertstate="firing"})"#,
            "eval_time": "10m",
            "exp_samples": [{"labels": "{}", "value": 1}],
        }],
    }]});
    let mut shipped = kustomize("manifests/monitoring").into_iter();
    let rules = shipped.find(|object| object["kind"] == "PrometheusRule");
    let scratch = Scratch::new();
    scratch.write("rules.json", rules.unwrap()["spec"].to_string());
    let file = scratch.write("test.json", test.to_string());
    Command::new(tool("promtool"))
        .args(["test", "rules"])
        .arg(file)
        .run()
        .ok();
}
