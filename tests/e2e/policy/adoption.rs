//! The path that docs/policy.md describes, from audit mode to enforcement.

use super::*;

const UPGRADER: &str = "system:serviceaccount:platform:pool-upgrader";

fn refusals(cluster: &Cluster) -> Value {
    cluster
        .binary()
        .args(["refusals", "-o", "json"])
        .run()
        .json()
}

/// Waits until the record counts this many of `user`'s requests under `column`.
#[track_caller]
fn await_count(cluster: &Cluster, user: &str, column: &str, count: u64) {
    eventually("the record", || {
        let summary = refusals(cluster);
        let mut rows = summary["refusals"].as_array().unwrap().iter();
        let found = rows.any(|row| {
            row["user"] == user && row["rule"] == "pool-upgrading" && row[column] == count
        });
        found.then_some(()).ok_or(summary)
    });
}

#[test]
fn audit_then_exempt_then_warn_then_enforce_in_one_namespace() {
    let cluster = Cluster::builder().crds("hypershift").audit_log().start();
    cluster.install("manifests/overlays/audit");
    let (first, second) = (cluster.namespace("first"), cluster.namespace("second"));
    first.load(&upgrading());
    second.load(&upgrading());
    let replicas = [cluster.guard(&[]), cluster.guard(&[])];
    let nothing = cluster.binary().arg("refusals").run().ok();
    assert_holds(
        &nothing,
        &["No guard in namespace upgrade-guard has a refusal"],
    );

    // Audit: all passes in silence. Each replica answers some, and their counts add up.
    let mut sent = 0;
    for replica in &replicas {
        cluster.route_webhooks(|_| replica.port);
        until("a review at this replica", || {
            sent += 1;
            assert_eq!(
                resize(&first.as_user(FLUX), 3 + sent, "")
                    .when(Output::succeeded)
                    .unwrap()
                    .stderr,
                ""
            );
            replica.metric(
                "upgrade_guard_decisions_total",
                &["verdict=\"deny\"", "mode=\"audit\""],
            ) > 0.0
        });
    }
    resize(&second.as_user(UPGRADER), 50, "").allowed();
    await_count(&cluster, FLUX, "wouldRefuse", sent.into());
    await_count(&cluster, UPGRADER, "wouldRefuse", 1);
    eventually("audit annotations", || {
        let annotations = cluster
            .audit_log()
            .into_iter()
            .map(|mut event| event["annotations"].take());
        let ours: Vec<_> = annotations
            .filter(|annotations| annotations["spec.upgrade-guard.dev/verdict"] == "deny")
            .collect();
        let is_whole = |logged: &Value| {
            logged["spec.upgrade-guard.dev/mode"] == "audit"
                && logged["spec.upgrade-guard.dev/rules"] == "pool-upgrading"
        };
        ours.iter().any(is_whole).then_some(()).ok_or(ours)
    });

    // The summary's exemption applies as printed. It is offered for the controller, not for Flux.
    let summary = cluster.binary().arg("refusals").run().ok();
    let (tables, exemption) = summary.split_once("---\n").unwrap();
    assert_holds(
        tables,
        &[
            "pool-upgrading",
            FLUX,
            UPGRADER,
            "NodePool second/workers is upgrading",
        ],
    );
    assert!(!exemption.contains("flux"), "{exemption}");
    cluster.apply("", exemption).ok();
    assert_eq!(refusals(&cluster)["exemptions"], json!([]));

    // Warn.
    cluster
        .apply("", &policy("default", json!({"mode": "warn"})))
        .ok();
    let warned = await_verdict(&first, |reply| reply.is_warned("pool-upgrading"));
    assert_holds(
        &warned.stderr,
        &["Enforce mode would refuse this: NodePool first/workers"],
    );
    resize(&second.as_user(UPGRADER), 51, "").allowed();

    // Enforce, in one namespace.
    let spec = json!({"scope": {"namespaces": ["first"]}, "mode": "enforce", "message": "See the runbook."});
    cluster.apply("", &policy("a-first", spec)).ok();
    await_verdict(&first, |reply| reply.is_denied("pool-upgrading"));
    assert_holds(
        &resize(&first.as_user(FLUX), 60, "").denied("pool-upgrading"),
        &["See the runbook."],
    );
    resize(&second, 61, "").warned("pool-upgrading");
    resize(&first.as_user(UPGRADER), 62, "").allowed();

    // The overlay fails open, so the status has nothing to add; and the record outlasts the guard.
    await_condition(&cluster, "default", "Valid", "True");
    assert_eq!(
        cluster.get("guardpolicy/default")["status"]["conditions"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    replicas.into_iter().for_each(stop);
    let summary = refusals(&cluster);
    assert_eq!(
        (
            &summary["refusals"][0]["user"],
            &summary["refusals"][0]["refused"]
        ),
        (&json!(FLUX), &json!(1))
    );
}

#[test]
fn an_edit_cannot_label_its_object_out_of_scope() {
    let ns = Cluster::shared().namespace("policy-labels");
    ns.load(&upgrading());
    let scope = json!({"namespaces": [ns.namespace], "matchLabels": {"tier": "sandbox"}});
    ns.apply(
        "",
        &policy("labels", json!({"scope": scope, "mode": "warn"})),
    )
    .ok();
    await_condition(Cluster::shared(), "labels", "Valid", "True");

    let both = json!({"metadata": {"labels": {"tier": "sandbox"}}, "spec": {"replicas": 4}});
    ns.patch(POOL, &both).denied("pool-upgrading");
    ns.kubectl(&format!("label {POOL} tier=sandbox")).allowed();
    resize(&ns, 4, "").warned("pool-upgrading");

    let notice = await_condition(Cluster::shared(), "labels", "WebhookFailsClosed", "True");
    assert_holds(&notice, &["The mode is warn", "failurePolicy Fail"]);
    ns.kubectl("delete guardpolicy labels").ok();
    await_verdict(&ns, |reply| reply.is_denied("pool-upgrading"));
}
