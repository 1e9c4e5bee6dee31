//! A HyperShift pool's life, step by step. No recording exists, so the steps follow what its
//! operator's source says that it writes.

use serde_json::{Value, json};

use super::{edit, fleet, loader, now, summary};
use crate::engine::decide::decide;
use crate::engine::policy::PolicySet;

const FREE: [&str; 2] = ["allow", "allow"];
const ROLLING: [&str; 2] = ["allow", "warn rollout-in-progress"];
const BEHIND_CLUSTER: [&str; 2] = ["warn cluster-upgrading", "deny cluster-upgrading"];
const UPGRADING: [&str; 2] = ["deny pool-upgrading", "deny pool-upgrading"];
const STALLED: [&str; 2] = ["deny pool-upgrading", "warn pool-upgrading"];

const POOL: &str = "NodePool/workers-1";
const CLUSTER: &str = "HostedCluster/prod";

struct Story(Vec<Value>);

impl Story {
    /// Makes one write, then tries a scale and a template change on the pool.
    #[track_caller]
    fn then(&mut self, target: &str, fields: &[(&str, Value)], expected: [&str; 2]) {
        let at = loader::position(&self.0, target);
        fields
            .iter()
            .for_each(|(path, value)| loader::set(&mut self.0[at], path, value));
        let (fleet, pool) = (fleet(&self.0), &self.0[loader::position(&self.0, POOL)]);
        let edits = [
            edit(pool, "spec.replicas", json!(17)),
            edit(pool, "spec.tuningConfig", json!("other")),
        ];
        assert_eq!(
            edits.map(|edit| summary(&decide(&edit, &fleet, PolicySet::defaults(), now()))),
            expected
        );
    }
}

fn updating(version: bool, others: bool, since: &str) -> (&'static str, Value) {
    let condition = |name, on| json!({"type": name, "status": if on { "True" } else { "False" }, "reason": "AsExpected", "lastTransitionTime": format!("2026-03-02T{since}:00Z")});
    (
        "status.conditions",
        json!([
            condition("UpdatingVersion", version),
            condition("UpdatingConfig", others),
            condition("UpdatingPlatformMachineTemplate", others)
        ]),
    )
}

fn nodes(old: u32, new: u32) -> (&'static str, Value) {
    let counts = [("4.15.14", old), ("4.16.2", new)]
        .into_iter()
        .filter(|(_, count)| *count > 0);
    (
        "status.nodesInfo.nodeVersions",
        counts
            .map(|(version, count)| json!({"ocpVersion": version, "readyNodeCount": count}))
            .collect(),
    )
}

/// From a new pool to the moment at which the operator starts on its upgrade.
fn up_to_the_upgrade(upgrade_type: &str) -> Story {
    let mut story = Story(loader::state(&["hypershift"]));
    story.then(
        POOL,
        &[
            ("spec.management.upgradeType", json!(upgrade_type)),
            ("status", Value::Null),
        ],
        FREE,
    );
    story.then(POOL, &[updating(true, true, "08:00")], FREE);
    story.then(POOL, &[nodes(1, 0), ("status.replicas", json!(1))], FREE);
    story.then(
        POOL,
        &[
            nodes(3, 0),
            ("status.replicas", json!(3)),
            ("status.version", json!("4.15.14")),
            updating(false, false, "08:20"),
        ],
        FREE,
    );
    story.then(POOL, &[("spec.replicas", json!(4))], FREE);
    story.then(
        POOL,
        &[
            ("spec.config", json!([{"name": "tuned"}])),
            updating(false, true, "09:00"),
        ],
        ROLLING,
    );
    story.then(POOL, &[updating(false, false, "09:30")], FREE);

    let (image, digest) = (
        json!("registry.example/release:4.16.2-multi"),
        "registry.example/release@sha256:162",
    );
    let progressing = |status| {
        (
            "status.conditions",
            json!([{"type": "Progressing", "status": status, "lastTransitionTime": "2026-03-02T11:10:00Z"}]),
        )
    };
    let mut history = story.0[0]["status"]["version"]["history"].clone();
    history.as_array_mut().unwrap().insert(0, json!({"state": "Partial", "version": "4.16.2", "image": digest, "startedTime": "2026-03-02T11:11:00Z"}));
    story.then(
        CLUSTER,
        &[("spec.release.image", image.clone())],
        BEHIND_CLUSTER,
    );
    story.then(CLUSTER, &[progressing("True")], BEHIND_CLUSTER);
    story.then(
        CLUSTER,
        &[
            progressing("False"),
            (
                "status.version.desired",
                json!({"version": "4.16.2", "image": digest}),
            ),
        ],
        BEHIND_CLUSTER,
    );
    story.then(
        CLUSTER,
        &[("status.version.history", history)],
        BEHIND_CLUSTER,
    );
    story.then(
        CLUSTER,
        &[(
            "status.version.history.0",
            json!({"state": "Completed", "completionTime": "2026-03-02T11:30:00Z"}),
        )],
        FREE,
    );

    story.then(POOL, &[("spec.release.image", image)], UPGRADING);
    story.then(POOL, &[updating(true, true, "11:35")], UPGRADING);
    story
}

#[test]
fn a_pool_that_replaces_its_nodes_is_guarded_without_a_gap() {
    let mut story = up_to_the_upgrade("Replace");
    for (old, new) in [(4, 1), (3, 1), (1, 3), (0, 4)] {
        story.then(POOL, &[nodes(old, new)], UPGRADING);
    }
    story.then(POOL, &[("status.version", json!("4.16.2"))], UPGRADING);
    story.then(POOL, &[updating(false, false, "11:59")], FREE);
}

#[test]
fn a_pool_that_updates_in_place_is_open_to_a_fix_while_a_node_is_degraded() {
    let mut story = up_to_the_upgrade("InPlace");
    story.then(POOL, &[nodes(3, 1)], UPGRADING);
    story.then(
        POOL,
        &[(
            "status.conditions.0",
            json!({"status": "False", "reason": "InplaceUpgradeFailed"}),
        )],
        STALLED,
    );
    story.then(POOL, &[updating(true, true, "11:50")], UPGRADING);
    story.then(
        POOL,
        &[
            nodes(0, 4),
            ("status.version", json!("4.16.2")),
            updating(false, false, "11:59"),
        ],
        FREE,
    );
}

#[test]
fn the_operators_machines_keep_a_slow_pool_from_stalling() {
    let mut story = up_to_the_upgrade("Replace");
    story.then(
        CLUSTER,
        &[(
            "status.version.history.0.completionTime",
            json!("2026-03-02T09:50:00Z"),
        )],
        UPGRADING,
    );
    story.then(POOL, &[updating(true, true, "10:00")], STALLED);
    story.0.push(json!({
        "apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "Machine", "spec": {"version": "4.16.2"},
        "metadata": {"name": "new", "namespace": "clusters-prod", "annotations": {"hypershift.openshift.io/nodePool": "clusters/workers-1"}},
    }));
    story.then(
        "Machine/new",
        &[("metadata.creationTimestamp", json!("2026-03-02T10:30:00Z"))],
        STALLED,
    );
    story.then(
        "Machine/new",
        &[("metadata.creationTimestamp", json!("2026-03-02T11:55:00Z"))],
        STALLED,
    );
    let joined = json!({"nodeRef": {"name": "new"}, "conditions": [{"type": "NodeHealthy", "status": "True", "lastTransitionTime": "2026-03-02T11:58:00Z"}]});
    story.then("Machine/new", &[("status", joined)], UPGRADING);
}
