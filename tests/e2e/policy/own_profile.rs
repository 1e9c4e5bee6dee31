//! What the author of a profile is told.

use super::*;

fn plans(keys: Value) -> String {
    let mut kind = json!({"group": "upgrade.cattle.io", "kind": "Plan", "role": "pool"});
    json_patch::merge(&mut kind, &keys);
    policy(
        "plans",
        json!({"mode": "warn", "profiles": [{"name": "plans", "kinds": [kind]}]}),
    )
}

#[test]
fn a_stored_profile_with_a_fault_stays_in_force_and_its_status_says_what_is_wrong() {
    let cluster = Cluster::builder().crds("hypershift").start();
    cluster.install_crds(cluster.generation, "upgrade.cattle.io");
    cluster.install("manifests");
    cluster.load(&upgrading());
    // With no guard running, it gets in as it did before its fault was known.
    let faulty = |path: &str| plans(json!({"resource": "planz", "signals": {"upgrading": path}}));
    cluster
        .apply("", &faulty("status.conditions[type==Busy].status"))
        .ok();
    let _guard = cluster.guard(&[]);

    await_verdict(&cluster, |reply| reply.is_warned("pool-upgrading"));
    until("both faults", || {
        let message = await_condition(&cluster, "plans", "Valid", "False");
        let parts = ["kinds[0].signals.upgrading", "plans, not planz", "in force"];
        parts.iter().all(|part| message.contains(part))
    });
    let refusal = cluster.apply("", &faulty("staus.busy")).stderr;
    assert_holds(&refusal, &["(Forbidden)", "kinds[0].signals.upgrading"]);
    cluster.apply("", &plans(json!({}))).ok();
    await_condition(&cluster, "plans", "Valid", "True");
}

#[test]
fn facts_shows_what_each_key_reads_and_no_secret() {
    let scratch = Scratch::new();
    let policy = plans(json!({
        "version": {"asked": ["spec.release", "spec.version"]},
        "signals": {"upgrading": "status.applying", "trouble": "spec.token"},
        "links": {"cluster": [{"group": "cluster.x-k8s.io", "kind": "Cluster", "name": "spec.cluster"}]},
    }));
    let plan = json!({
        "apiVersion": "upgrade.cattle.io/v1",
        "kind": "Plan",
        "metadata": {"name": "agents"},
        "spec": {"version": "v1.33.4", "token": "hunter2", "cluster": "gone"},
        "status": {"applying": ["node-1"]},
    });
    let state = scratch.write("state.yaml", format!("{plan}\n---\n{policy}"));
    let facts = |target| {
        binary()
            .args(["facts", target, "--state"])
            .arg(&state)
            .run()
    };
    let text = facts("plan/agents").ok();
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_holds(
        &text,
        &[
            "Plan default/agents is upgrading",
            "Cluster default/gone, which was not found",
            "version.asked[0] nothing spec.release",
            "version.asked[1] \"v1.33.4\" spec.version",
            "signals.upgrading true status.applying",
            "signals.trouble (hidden) spec.token",
        ],
    );
    assert_eq!(facts("plan/other").code, Some(2));
}
