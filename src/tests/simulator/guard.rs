//! The guard, set before a simulated world.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::objects::NAMESPACE;
use super::world::{Edit, World};
use crate::engine::change::Change;
use crate::engine::decide::{Decision, decide};
use crate::engine::facts::Facts;
use crate::engine::fleet::Fleet;
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::tests::loader::{self, Request};
use crate::tests::{change, facts};

pub const PERSON: &str = "operator";
pub const GITOPS: &str = "system:serviceaccount:argocd:argocd-application-controller";

pub struct Guard {
    pub policy: PolicySet,
    /// When a hold on the whole namespace begins and ends.
    pub hold: Option<(Timestamp, Timestamp)>,
    /// Most objects stay as they are from one step to the next.
    read: RefCell<HashMap<String, Facts>>,
}

impl Guard {
    pub fn new(policies: &[(&str, Value)]) -> Self {
        let read = |(name, spec): &(&str, Value)| {
            let object = json!({"apiVersion": "upgrade-guard.dev/v1alpha1", "kind": "GuardPolicy", "metadata": {"name": name}, "spec": spec});
            Arc::new(GuardPolicy::read(&object).unwrap())
        };
        Self {
            policy: PolicySet::new(Mode::Enforce, policies.iter().map(read).collect()),
            hold: None,
            read: RefCell::default(),
        }
    }

    pub fn fleet(&self, world: &World) -> Fleet {
        let mut objects = world.objects();
        if let Some((from, until)) = self.hold.filter(|(from, _)| *from <= world.now) {
            let mut hold = loader::state(&["held-namespace"]).remove(0).to_string();
            hold = hold.replace("\"edge\"", &format!("\"{NAMESPACE}\""));
            let mut hold: Value = serde_json::from_str(&hold).unwrap();
            let length: SignedDuration = until.duration_since(from);
            loader::set(
                &mut hold,
                "spec",
                &json!({"acquireTime": from, "renewTime": from, "leaseDurationSeconds": length.as_secs()}),
            );
            objects.push(hold);
        }
        let (mut fleet, mut read) = (Fleet::default(), self.read.borrow_mut());
        for object in objects {
            let known = read.entry(object.to_string());
            fleet.insert(known.or_insert_with(|| facts(&object).unwrap()).clone());
        }
        fleet
    }

    pub fn decide(&self, world: &World, change: &Change) -> Decision {
        let decision = decide(change, &self.fleet(world), &self.policy, world.now);
        assert_eq!(decision.unreadable, None);
        decision
    }
}

/// The one request that decides on `edit`. A pool's new name is a creation, which always passes, and
/// a deletion. `None` if the edit changes nothing.
pub fn request(world: &World, edit: Edit, user: &str) -> Option<Change> {
    let (before, after) = (world.manifests(), world.with(edit)?.manifests());
    let is_same = |one: &Value, other: &Value| {
        one["kind"] == other["kind"] && one["metadata"] == other["metadata"]
    };
    let request = before
        .iter()
        .find_map(|old| match after.iter().find(|new| is_same(old, new)) {
            None => Some(Request::Delete(old.clone())),
            Some(new) => (old["spec"] != new["spec"]).then(|| Request::Update {
                old: old.clone(),
                new: new.clone(),
            }),
        });
    change(&request?, user)
}
