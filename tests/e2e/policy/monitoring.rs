//! The shipped alerts and dashboard, against `promtool` and a running guard's metrics.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use super::*;

fn shipped(kind: &str) -> Value {
    let mut objects = kustomize("manifests/monitoring").into_iter();
    objects.find(|object| object["kind"] == kind).unwrap()
}

fn promtool() -> Command {
    Command::new(tool("promtool"))
}

#[test]
fn each_alert_passes_its_unit_test() {
    let (scratch, rules) = (Scratch::new(), &shipped("PrometheusRule")["spec"]);
    scratch.write("rules.json", rules.to_string());
    let tests = include_str!("alerts_test.yaml");
    promtool()
        .args(["test", "rules"])
        .arg(scratch.write("tests.yaml", tests))
        .run()
        .ok();

    let manual = fs::read_to_string(repository("docs/operations.md")).unwrap();
    for rule in rules["groups"][0]["rules"].as_array().unwrap() {
        assert_holds(tests, &[text(&rule["alert"])]);
        assert_holds(&manual, &[text(&rule["alert"])]);
    }
}

#[test]
fn the_metrics_are_well_formed_and_hold_all_that_alerts_and_dashboard_use() {
    let ns = Cluster::shared().namespace("policy-metrics");
    ns.load(&upgrading());
    await_verdict(&ns, |it| it.is_denied("pool-upgrading"));
    let guard = Cluster::shared_guard();
    until("a scan", || {
        guard.metric("upgrade_guard_scans_total", &[]) > 0.0
    });
    let (_, metrics) = http_get(guard.probe_port, "/metrics").unwrap();
    promtool()
        .args(["check", "metrics"])
        .run_with(&metrics)
        .ok();
    assert_holds(&metrics, &[r#"review_duration_seconds_bucket{le="1.0"}"#]);

    let dashboard: Value =
        serde_json::from_str(text(&shipped("ConfigMap")["data"]["upgrade-guard.json"])).unwrap();
    let panels = dashboard["panels"].as_array().unwrap().iter();
    let targets = panels.flat_map(|panel| panel["targets"].as_array().unwrap());
    let as_rule = |target: &Value| json!({"record": "panel", "expr": text(&target["expr"]).replace("$__rate_interval", "5m")});
    let queries = json!({"groups": [{"name": "dashboard", "rules": targets.map(as_rule).collect::<Value>()}]});
    let scratch = Scratch::new();
    let file = scratch.write("queries.json", queries.to_string());
    promtool()
        .args(["check", "rules", "--lint=none"])
        .arg(file)
        .run()
        .ok();

    let is_ours = |word: &&str| word.starts_with("upgrade_guard_");
    let is_boundary = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let queries = format!("{queries}{}", shipped("PrometheusRule"));
    let mut used: BTreeSet<_> = queries.split(is_boundary).filter(is_ours).collect();
    // These have a series only while a cluster is stalled or queued, as in the tests of stages.
    assert!(
        used.remove("upgrade_guard_cluster_stalled")
            && used.remove("upgrade_guard_cluster_queued_seconds")
    );
    let served: BTreeSet<_> = metrics
        .lines()
        .filter_map(|line| line.split(is_boundary).next())
        .filter(is_ours)
        .collect();
    let manual = fs::read_to_string(repository("docs/operations.md")).unwrap();
    for name in served.iter().filter(|name| !name.contains("duration")) {
        assert_holds(&manual, &[&name.replace("upgrade_guard_", "`")]);
    }
    assert!(used.len() > 10, "{used:?}");
    assert_eq!(
        used.difference(&served).collect::<Vec<_>>(),
        [""; 0].each_ref()
    );
}
