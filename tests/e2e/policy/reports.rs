//! The leader's scan, as Reports and as metrics.

use super::*;

fn await_scans(guard: &Guard, more: f64) {
    let scans = || guard.metric("upgrade_guard_scans_total", &[]);
    let goal = scans() + more;
    until("more scans", || scans() >= goal);
}

fn writes(cluster: &Cluster) -> Vec<String> {
    let is_write = |event: &&Value| {
        event["objectRef"]["apiGroup"] == "openreports.io"
            && event["stage"] == "ResponseComplete"
            && !["get", "list", "watch"].contains(&text(&event["verb"]))
    };
    let describe = |event: &Value| {
        format!(
            "{} {}",
            text(&event["verb"]),
            text(&event["objectRef"]["resource"])
        )
    };
    let mut writes: Vec<_> = cluster
        .audit_log()
        .iter()
        .filter(is_write)
        .map(describe)
        .collect();
    writes.sort();
    writes
}

#[test]
fn reports_are_written_when_they_change_and_removed_when_stale() {
    let cluster = Cluster::builder().crds("hypershift").audit_log().start();
    cluster.install_crds(cluster.generation, "openreports");
    cluster.install_crds(cluster.generation, "machineconfigpools");
    cluster.install("manifests");
    cluster
        .apply("", &policy("impatient", json!({"stalledAfter": "1ms"})))
        .ok();
    let ns = cluster.namespace("clusters");
    ns.load(&upgrading());

    cluster.store(json!({
        "apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": "MachineConfigPool",
        "metadata": {"name": "worker", "annotations": {
            "upgrade-guard.dev/override": "drill",
            "upgrade-guard.dev/override-until": hours_from_now(1),
        }},
        "spec": {},
    }));

    let guard = cluster.guard(&[]);
    await_scans(&guard, 1.0);
    let report = ns.get("reports.openreports.io/upgrade-guard");
    let result = &report["results"][0];
    assert_eq!(report["summary"]["fail"], 1, "{report:#}");
    assert_eq!(
        (text(&result["policy"]), text(&result["result"])),
        ("upgrade-stalled", "fail")
    );
    assert_eq!(
        result["resources"][0]["uid"],
        ns.get(POOL)["metadata"]["uid"]
    );
    let cluster_report = cluster.get("clusterreports.openreports.io/upgrade-guard");
    assert_eq!(cluster_report["results"][0]["policy"], "override-in-force");
    assert_eq!(guard.metric("upgrade_guard_upgrades", &["stalled"]), 1.0);
    assert_eq!(
        guard.metric("upgrade_guard_scan_findings", &["upgrade-stalled"]),
        1.0
    );

    // A new leader remembers nothing, so it has to compare with what is stored.
    stop(guard);
    let guard = cluster.guard(&[]);
    await_scans(&guard, 1.0);
    assert_eq!(
        writes(&cluster),
        ["create clusterreports", "create reports"]
    );

    ns.load(&fixtures::node_pool("workers", "4.15.33", "4.15.33"));
    let extended = json!({"upgrade-guard.dev/override-until": hours_from_now(2)});
    cluster
        .patch(
            "machineconfigpool/worker",
            &json!({"metadata": {"annotations": extended}}),
        )
        .ok();
    until("two more writes", || writes(&cluster).len() >= 4);
    assert_eq!(
        writes(&cluster)[2..],
        ["delete reports", "update clusterreports"]
    );
    assert_eq!(ns.get("reports.openreports.io")["items"], json!([]));
}
