//! What a scan finds in a fleet as it stands.

use serde_json::{Value, json};

use super::{fleet, loader, now};
use crate::engine::decide::inspect;
use crate::engine::policy::PolicySet;

/// The messages for these states, after these changes.
fn scan(states: &[&str], changes: &[(&str, &str, Value)]) -> Vec<String> {
    let mut objects = loader::state(states);
    for (target, path, value) in changes {
        let at = loader::position(&objects, target);
        loader::set(&mut objects[at], path, value);
    }
    let fleet = fleet(&objects);
    inspect(&fleet, PolicySet::defaults(), now())
        .into_iter()
        .flat_map(|(_, findings)| findings)
        .map(|finding| finding.message())
        .collect()
}

const POOL: &str = "NodePool/workers-1";

#[test]
fn a_sound_fleet_has_no_finding() {
    let raised = (POOL, "spec.release.image", json!("r/release:4.15.33"));
    let unseen = [
        raised.clone(),
        (POOL, "metadata.generation", json!(2)),
        (POOL, "status.conditions.0.observedGeneration", json!(1)),
    ];
    let just_quiet = [
        raised,
        (
            POOL,
            "status.conditions.0.lastTransitionTime",
            json!("2026-03-02T11:30:00Z"),
        ),
    ];
    let expired = json!({"upgrade-guard.dev/override": "was needed", "upgrade-guard.dev/override-until": "2026-03-01T13:00:00Z"});
    for findings in [
        scan(
            &[
                "hypershift",
                "hypershift-pool-upgrading",
                "standalone",
                "standalone-workers-behind",
                "tanzu",
            ],
            &[],
        ),
        scan(
            &[
                "topology",
                "topology-md-0-upgrading",
                "topology-md-1-deferred",
            ],
            &[],
        ),
        scan(&["hypershift"], &unseen),
        scan(&["hypershift"], &just_quiet),
        scan(&["hypershift"], &[(POOL, "metadata.annotations", expired)]),
        // The state holds no template of this kind, so it may only have been left out.
        scan(
            &["standalone"],
            &[(
                "MachineDeployment/gpu",
                "spec.template.spec.infrastructureRef.kind",
                json!("AWSMachineTemplate"),
            )],
        ),
    ] {
        assert_eq!(findings, [""; 0]);
    }
}

#[test]
fn each_fault_is_found_once() {
    let in_force = json!({"upgrade-guard.dev/override": "out of capacity", "upgrade-guard.dev/override-until": "2026-03-02T13:00:00Z"});
    let found = [
        (
            "upgrade-stalled",
            scan(&["hypershift", "hypershift-pool-stalled"], &[]),
        ),
        (
            "upgrade-stalled",
            scan(
                &[
                    "topology",
                    "topology-md-0-upgrading",
                    "topology-md-0-stalled",
                ],
                &[],
            ),
        ),
        (
            "version-drift",
            scan(
                &["hypershift"],
                &[(POOL, "spec.release.image", json!("r/release:4.15.33"))],
            ),
        ),
        (
            "version-skew",
            scan(
                &["hypershift"],
                &[
                    (POOL, "spec.release.image", json!("r/release:4.12.1")),
                    (POOL, "status.version", json!("4.11.9")),
                    (POOL, "status.conditions", Value::Null),
                ],
            ),
        ),
        (
            "missing-template",
            scan(
                &["standalone"],
                &[(
                    "VSphereMachineTemplate/control-plane",
                    "metadata.name",
                    json!("renamed"),
                )],
            ),
        ),
        (
            "override-in-force",
            scan(&["hypershift"], &[(POOL, "metadata.annotations", in_force)]),
        ),
    ];
    for (rule, messages) in &found {
        assert!(
            messages.len() == 1 && messages[0].starts_with(&format!("[{rule}]")),
            "{rule}: {messages:#?}"
        );
    }
    super::snapshot(
        "scans",
        &found.map(|(_, messages)| messages.concat()).join("\n\n"),
    );
}
