//! Every built-in cluster, control plane and pool, taken through an upgrade that gets stuck.
//!
//! The rows are in `tests/scenarios/kinds`. Changes are written as in a scenario.

use std::path::Path;

use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::{Value, json};

use super::loader::{self, Changes, Request};
use super::{change, fleet, now};
use crate::engine::decide::decide;
use crate::engine::fleet::View;
use crate::engine::policy::PolicySet;
use crate::engine::profile::Role;
use crate::engine::rollout::Activity;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct KindRow {
    name: String,
    /// Settled, with versions spelled as the platform really reports them.
    objects: Vec<Value>,
    /// The edit that starts the next upgrade.
    next: Changes,
    /// What the platform writes before it gets stuck. `$then` stands for the time.
    #[serde(default)]
    begun: Changes,
    /// The edit that fixes it.
    fix: Changes,
    /// The fix's verdict while the upgrade is young, if that is not `deny`.
    while_moving: Option<String>,
}

fn rows() -> Vec<KindRow> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scenarios/kinds");
    let files = std::fs::read_dir(folder).unwrap();
    files
        .flat_map(|file| loader::read::<Vec<KindRow>>(&file.unwrap().path()))
        .collect()
}

fn edited(objects: &[Value], changes: &Changes) -> usize {
    assert_eq!(changes.len(), 1, "an edit is of one object");
    loader::position(objects, changes.keys().next().unwrap())
}

/// A person's edit: its verdict, and its message.
fn verdict(objects: &[Value], changes: &Changes) -> (&'static str, String) {
    let mut one = vec![objects[edited(objects, changes)].clone()];
    let old = one[0].clone();
    loader::apply(&mut one, changes);
    let new = one.remove(0);
    let change = change(&Request::Update { old, new }, "operator").unwrap();
    let decision = decide(&change, &fleet(objects), PolicySet::defaults(), now());
    assert_eq!(decision.unreadable, None);
    (decision.verdict().as_str(), decision.warnings().join("\n"))
}

/// `value` as a set in `managedFields`.
fn field_set(value: &Value) -> Value {
    let fields = value.as_object().into_iter().flatten();
    let fields = fields.map(|(name, value)| (format!("f:{name}"), field_set(value)));
    Value::Object(fields.collect())
}

impl KindRow {
    /// The objects once the upgrade has stood still for `age`.
    fn after(&self, age: SignedDuration) -> Vec<Value> {
        let then = (now() - age).to_string();
        let mut objects = self.objects.clone();
        loader::apply(&mut objects, &self.next);
        let at = edited(&objects, &self.next);
        let written = json!({"f:spec": field_set(&objects[at]["spec"])});
        objects[at]["metadata"]["managedFields"] = json!([{"time": then, "fieldsV1": written}]);
        let begun = json!(self.begun).to_string().replace("$then", &then);
        loader::apply(&mut objects, &serde_json::from_str(&begun).unwrap());
        objects
    }
}

/// The objects of each row, soon after its upgrade began.
pub fn upgrades_under_way() -> Vec<Vec<Value>> {
    let age = SignedDuration::from_mins(5);
    rows().iter().map(|row| row.after(age)).collect()
}

#[test]
fn what_is_settled_accepts_the_next_upgrade() {
    for row in rows() {
        let fleet = fleet(&row.objects);
        let view = View::new(&fleet, PolicySet::defaults(), now());
        for facts in fleet.iter().filter(|facts| facts.machine_group().is_some()) {
            let activity = view.state(facts).activity;
            assert_eq!(activity, Activity::Settled, "{}: {}", row.name, facts.id);
        }
        let (verdict, message) = verdict(&row.objects, &row.next);
        assert_eq!(verdict, "allow", "{}: {message}", row.name);
    }
}

#[test]
fn an_upgrade_accepts_its_fix_once_it_is_stuck_and_no_sooner() {
    for row in rows() {
        let (young, message) = verdict(&row.after(SignedDuration::from_mins(5)), &row.fix);
        let expected = row.while_moving.as_deref().unwrap_or("deny");
        assert_eq!(young, expected, "{}, while it moves: {message}", row.name);
        let (stuck, message) = verdict(&row.after(SignedDuration::from_hours(24)), &row.fix);
        assert_eq!(stuck, "warn", "{}, when it is stuck: {message}", row.name);
    }
}

#[test]
fn every_built_in_kind_has_a_row() {
    let profiles = PolicySet::defaults().profiles();
    let mut missing: Vec<_> = profiles.kinds().iter().collect();
    missing.retain(|kind| matches!(kind.role, Role::Cluster | Role::ControlPlane | Role::Pool));
    for row in rows() {
        for changes in [&row.next, &row.fix] {
            let tried = profiles.kind_of(&row.objects[edited(&row.objects, changes)]);
            missing.retain(|kind| !std::sync::Arc::ptr_eq(kind, tried.unwrap()));
        }
    }
    let missing: Vec<_> = missing
        .iter()
        .map(|kind| (&kind.kind, &kind.group))
        .collect();
    assert!(
        missing.is_empty(),
        "no row in tests/scenarios/kinds edits {missing:?}"
    );
}
