//! Bad policies: refused at apply, and harmless if stored anyway.

use super::*;

#[test]
fn a_bad_policy_is_refused_naming_the_field() {
    let with_signal = |cel: &str| {
        let kind = json!({"group": "example.com", "kind": "Pool", "role": "pool", "signals": {"upgrading": {"cel": cel}}});
        json!({"profiles": [{"name": "example", "kinds": [kind]}]})
    };
    let costly = "spec.a.all(a, spec.a.all(b, spec.a.all(c, spec.a.all(d, a == d))))";
    let apply = |spec| Cluster::shared().apply("--dry-run=server", &policy("bad", spec));
    for (spec, field) in [
        (
            json!({"rules": {"pool-upgradeing": "warn"}}),
            "spec.rules.pool-upgradeing: unknown rule",
        ),
        (json!({"stalledafter": "1h"}), "stalledafter"),
        (
            json!({"scope": {"namespace": ["a"]}}),
            "spec.scope.namespace",
        ),
        (
            json!({"stalledAfter": "soon"}),
            "spec.stalledAfter: expected a length of time",
        ),
        (
            json!({"exempt": {"serviceAccounts": ["flux"]}}),
            "spec.exempt.serviceAccounts[0]",
        ),
        (
            with_signal("status.("),
            "spec.profiles[0].kinds[0].signals.upgrading",
        ),
        (
            with_signal(costly),
            "spec.profiles[0].kinds[0].signals.upgrading",
        ),
    ] {
        assert_holds(
            &apply(spec).stderr,
            &["(Forbidden)", "GuardPolicy bad is invalid", field],
        );
    }
    apply(with_signal("has(status.applying)")).ok();
}

#[test]
fn the_last_good_spec_stays_in_force_across_a_restart_and_can_be_repaired() {
    let cluster = Cluster::builder().crds("hypershift").start();
    cluster.install("manifests");
    cluster.load(&upgrading());
    let guard = cluster.guard(&[]);
    cluster
        .apply("", &policy("team", json!({"mode": "warn"})))
        .ok();
    await_condition(&cluster, "team", "Valid", "True");

    // The policy entry fails open, which is how a bad one gets in.
    let closed = free_port();
    cluster.route_webhooks(|entry| {
        if entry.starts_with("policy.") {
            closed
        } else {
            guard.port
        }
    });
    let bad = json!({"mode": "enforce", "rules": {"no-such-rule": "warn"}});
    eventually("an unvetted write", || {
        cluster
            .apply("", &policy("team", bad.clone()))
            .when(Output::succeeded)
    });
    cluster.apply("", &policy("never-valid", bad)).ok();
    let message = await_condition(&cluster, "team", "Valid", "False");
    assert_holds(
        &message,
        &["spec.rules.no-such-rule", "last valid spec stays in force"],
    );
    assert_holds(
        &await_condition(&cluster, "never-valid", "Valid", "False"),
        &["is ignored"],
    );
    resize(&cluster, 4, "").warned("pool-upgrading");

    stop(guard);
    cluster.redirect_service();
    let guard = cluster.guard(&[]);
    await_verdict(&cluster, |reply| reply.is_warned("pool-upgrading"));
    assert_eq!(guard.metric("upgrade_guard_invalid_policies", &[]), 2.0);

    cluster
        .kubectl("label guardpolicy team owner=platform")
        .ok();
    cluster.kubectl("delete guardpolicy never-valid").ok();
    cluster
        .apply("", &policy("team", json!({"mode": "enforce"})))
        .ok();
    await_verdict(&cluster, |reply| reply.is_denied("pool-upgrading"));
    await_condition(&cluster, "team", "Valid", "True");
    assert_eq!(guard.metric("upgrade_guard_invalid_policies", &[]), 0.0);
}
