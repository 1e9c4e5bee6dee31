//! The GuardPolicies in force. One that turns bad leaves its last good spec in place.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use serde_json::Value;
use tokio::sync::watch;

use super::reflector::{Name, Sink, name_of};
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::load::StoredPolicy;

pub struct Policies {
    default_mode: Mode,
    stored: Mutex<BTreeMap<Name, StoredPolicy>>,
    in_force: RwLock<Arc<PolicySet>>,
    changed: watch::Sender<()>,
}

impl Policies {
    pub fn new(default_mode: Mode, policies: Vec<Arc<GuardPolicy>>) -> Self {
        Self {
            default_mode,
            stored: Mutex::default(),
            in_force: RwLock::new(Arc::new(PolicySet::new(default_mode, policies))),
            changed: watch::Sender::new(()),
        }
    }

    pub fn in_force(&self) -> Arc<PolicySet> {
        self.in_force.read().clone()
    }

    /// The objects in the cluster, valid or not.
    pub fn stored(&self) -> Vec<StoredPolicy> {
        self.stored.lock().values().cloned().collect()
    }

    /// Signals each change of a policy's spec.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub fn replace(&self, policies: Vec<Arc<GuardPolicy>>) {
        let names: Vec<_> = policies.iter().map(|policy| policy.name.clone()).collect();
        *self.in_force.write() = Arc::new(PolicySet::new(self.default_mode, policies));
        self.changed.send_replace(());
        tracing::info!(policies = names.join(","), "policy changed");
    }

    fn combine(&self, stored: &BTreeMap<Name, StoredPolicy>) {
        self.replace(
            stored
                .values()
                .filter_map(|stored| stored.in_force.clone())
                .collect(),
        );
    }

    fn keep(&self, keep: impl Fn(&Name) -> bool) {
        let mut stored = self.stored.lock();
        let before = stored.len();
        stored.retain(|name, _| keep(name));
        if stored.len() < before {
            self.combine(&stored);
        }
    }
}

impl Sink for Policies {
    fn insert(&self, object: &Value) {
        let name = name_of(object);
        let mut stored = self.stored.lock();
        let is_same = |stored: &&mut StoredPolicy| {
            stored.object["metadata"]["uid"] == object["metadata"]["uid"]
        };
        let last_good = match stored.get_mut(&name).filter(is_same) {
            Some(known) if known.object["spec"] == object["spec"] => {
                return known.object.clone_from(object);
            }
            known => known.and_then(|stored| stored.in_force.clone()),
        };
        let policy = StoredPolicy::read(object, last_good);
        if let Some(error) = &policy.invalid {
            tracing::error!(policy = %name.1, %error, "a stored policy is invalid");
        }
        stored.insert(name, policy);
        self.combine(&stored);
    }

    fn remove(&self, name: &Name) {
        self.keep(|kept| kept != name);
    }

    fn retain(&self, existing: &HashSet<Name>) {
        self.keep(|kept| existing.contains(kept));
    }
}
