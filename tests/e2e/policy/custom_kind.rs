//! A platform that is not built in, guarded by a policy alone.

use super::*;

const EXAMPLE: &str = "examples/policies/system-upgrade-controller.yaml";

fn plan(applying: &[&str]) -> Value {
    let complete = if applying.is_empty() { "True" } else { "False" };
    json!({
        "apiVersion": "upgrade.cattle.io/v1",
        "kind": "Plan",
        "metadata": {"name": "agents"},
        "spec": {"version": "v1.33.4+k3s1", "concurrency": 1, "upgrade": {"image": "rancher/k3s-upgrade"}},
        "status": {
            "latestVersion": "v1.33.4-k3s1",
            "applying": applying,
            "conditions": [{"type": "Complete", "status": complete, "reason": "SyncJob"}],
        },
    })
}

#[test]
fn a_plan_is_guarded_with_no_restart_once_its_policy_and_manifests_are_applied() {
    let cluster = Cluster::builder().crds("hypershift").start();
    cluster.install_crds(cluster.generation, "upgrade.cattle.io");
    cluster.install("manifests");
    cluster.load(&upgrading());
    cluster.store(plan(&["node-1"]));
    let guard = cluster.guard(&[]);
    let edit = |spec: Value| cluster.patch("plan/agents --dry-run=server", &json!({"spec": spec}));
    let retarget = || edit(json!({"version": "v1.33.5+k3s1"}));
    retarget().allowed();

    // Until the grant is there the guard names it, and judges the other kinds as before.
    let example = repository(EXAMPLE);
    cluster
        .apply("", &std::fs::read_to_string(&example).unwrap())
        .ok();
    until("the missing grant in the log", || {
        guard
            .process
            .log()
            .contains("cannot list plans.upgrade.cattle.io")
    });
    let staleness = || {
        guard.metric(
            "upgrade_guard_cache_stale_seconds",
            &["plans.upgrade.cattle.io"],
        )
    };
    assert!(staleness() > 0.0);
    assert!(
        !resize(&cluster, 4, "")
            .denied("pool-upgrading")
            .contains("stale")
    );

    let manifests = binary()
        .args(["manifests", "--policy"])
        .arg(&example)
        .run()
        .ok();
    cluster
        .apply("--server-side --force-conflicts", &manifests)
        .ok();
    cluster.redirect_service();
    until("the watch", || staleness() == 0.0);
    let denial = eventually("a denial", || {
        retarget().when(|reply| reply.is_denied("pool-upgrading"))
    });
    assert_holds(&denial.stderr, &["Plan default/agents", "spec.version"]);
    edit(json!({"concurrency": 2})).allowed();
    assert_holds(&cluster.binary().arg("status").run().ok(), &["agents"]);

    cluster.store(plan(&[]));
    retarget().allowed();
}
