//! Policies, modes and records, the scan, and what monitoring is given.

mod adoption;
mod audit;
mod cache;
mod custom_kind;
mod image_rollout;
mod impact;
mod monitoring;
mod own_profile;
mod pace;
mod page;
mod records;
mod reports;
mod scopes;
mod stages;
mod validity;

use serde_json::{Value, json};

use crate::support::*;

const POOL: &str = "nodepool.hypershift.openshift.io/workers";
const POLICIES: &str = "/apis/upgrade-guard.dev/v1alpha1/guardpolicies";

/// A HyperShift cluster whose pool `workers` is in mid-upgrade.
fn upgrading() -> String {
    fixtures::hosted("4.15.33", "4.15.33", "4.15.14")
}

/// Resizes [`POOL`]. Give each call that is not a dry run its own count, or it is a no-op.
fn resize(ns: &Kubectl, replicas: u32, flags: &str) -> Output {
    ns.patch(
        &format!("{POOL} {flags}"),
        &json!({"spec": {"replicas": replicas}}),
    )
}

/// Waits until a person's resize of [`POOL`] meets `expected`. It leaves no record.
#[track_caller]
fn await_verdict(ns: &Kubectl, expected: impl Fn(&Output) -> bool) -> Output {
    eventually("the verdict", || {
        resize(ns, 99, "--dry-run=server").when(&expected)
    })
}

fn hours_from_now(hours: i64) -> String {
    format!(
        "{:.0}",
        jiff::Timestamp::now() + jiff::SignedDuration::from_hours(hours)
    )
}

fn policy(name: &str, spec: Value) -> String {
    let (api_version, metadata) = ("upgrade-guard.dev/v1alpha1", json!({"name": name}));
    json!({"apiVersion": api_version, "kind": "GuardPolicy", "metadata": metadata, "spec": spec})
        .to_string()
}

/// Waits until the leader has given a policy this condition, and returns its message.
#[track_caller]
fn await_condition(cluster: &Cluster, policy: &str, kind: &str, status: &str) -> String {
    eventually("a condition", || {
        let stored = cluster
            .request("GET", &format!("{POLICIES}/{policy}"), &Value::Null)
            .ok();
        let mut conditions = stored["status"]["conditions"]
            .as_array()
            .into_iter()
            .flatten();
        let found =
            conditions.find(|condition| condition["type"] == kind && condition["status"] == status);
        let current = stored["status"]["observedGeneration"] == stored["metadata"]["generation"];
        let message = found
            .filter(|_| current)
            .map(|condition| text(&condition["message"]).to_owned());
        message.ok_or(stored)
    })
}

/// Ends a replica as a rollout does, so that its successor can lead at once.
fn stop(mut guard: Guard) {
    guard.process.signal(nix::sys::signal::Signal::SIGTERM);
    assert!(guard.process.wait().success());
}

#[track_caller]
fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("not a text: {value}"))
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
