//! What a finding leaves behind.

use super::*;

fn events(ns: &Kubectl) -> Vec<(String, String)> {
    let listed = ns.get("events.events.k8s.io");
    let event = |stored: &Value| {
        (
            text(&stored["reason"]).to_owned(),
            text(&stored["note"]).to_owned(),
        )
    };
    listed["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(event)
        .collect()
}

#[test]
fn events_show_a_relay_s_refusal_once_and_no_person_s_dry_run() {
    let ns = Cluster::shared().namespace("policy-events");
    ns.load(&upgrading());
    await_verdict(&ns, |reply| reply.is_denied("pool-upgrading"));
    for _ in 0..3 {
        resize(&ns.as_user(FLUX), 4, "--dry-run=server").denied("pool-upgrading");
    }

    let annotations = json!({"upgrade-guard.dev/override": "traffic spike", "upgrade-guard.dev/override-until": hours_from_now(1)});
    ns.patch(
        POOL,
        &json!({"metadata": {"annotations": annotations}, "spec": {"replicas": 5}}),
    )
    .warned("pool-upgrading");

    // Events are written in order, so whatever came before the last is there too.
    let mut events = eventually("the override's Event", || {
        let events = events(&ns);
        if events.iter().any(|(reason, _)| reason == "Overridden") {
            Ok(events)
        } else {
            Err(events)
        }
    });
    events.sort();
    assert_eq!(events.len(), 2, "{events:#?}");
    assert_holds(
        &events[0].1,
        &["operator gave the reason: traffic spike (until "],
    );
    assert_eq!(events[1].0, "Refused");
    assert_holds(
        &events[1].1,
        &["[pool-upgrading] NodePool policy-events/workers", FLUX],
    );
    assert_holds(
        &ns.kubectl(&format!("describe {POOL}")).ok(),
        &["Refused", FLUX],
    );

    let guard = Cluster::shared_guard();
    assert!(guard.metric("upgrade_guard_overrides_total", &["pool-upgrading"]) >= 1.0);
    let line = eventually("the log line", || {
        let is_it =
            |line: &Value| line["namespace"] == "policy-events" && line["override"].is_string();
        guard.log().into_iter().find(is_it).ok_or("not logged")
    });
    assert_eq!(
        (text(&line["verdict"]), text(&line["rules"])),
        ("warn", "pool-upgrading")
    );
    assert_holds(text(&line["override"]), &["traffic spike"]);
}
