//! The GuardPolicies in force. One that turns bad leaves its last good spec in place.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use serde_json::Value;
use tokio::sync::watch;

use super::follow::{Name, Sink, name_of};
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::engine::profile::Invalid;

pub struct Policies {
    default_mode: Mode,
    stored: Mutex<BTreeMap<Name, Stored>>,
    in_force: RwLock<Arc<PolicySet>>,
    changed: watch::Sender<()>,
}

/// One GuardPolicy object, and what was made of it.
#[derive(Clone)]
pub struct Stored {
    pub object: Value,
    pub invalid: Option<Invalid>,
    pub in_force: Option<Arc<GuardPolicy>>,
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
    pub fn stored(&self) -> Vec<Stored> {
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

    fn combine(&self, stored: &BTreeMap<Name, Stored>) {
        self.replace(
            stored
                .values()
                .filter_map(|it| it.in_force.clone())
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
        let is_same = |it: &&mut Stored| it.object["metadata"]["uid"] == object["metadata"]["uid"];
        let last_good = match stored.get_mut(&name).filter(is_same) {
            Some(known) if known.object["spec"] == object["spec"] => {
                return known.object.clone_from(object);
            }
            known => known.and_then(|it| it.in_force.clone()),
        };
        let (in_force, invalid) = match GuardPolicy::read(object) {
            Ok(policy) => (Some(Arc::new(policy)), None),
            Err(error) => {
                tracing::error!(policy = %name.1, %error, "a stored policy is invalid");
                let remembered = || GuardPolicy::last_valid(object).map(Arc::new);
                (last_good.or_else(remembered), Some(error))
            }
        };
        let object = object.clone();
        stored.insert(
            name,
            Stored {
                object,
                invalid,
                in_force,
            },
        );
        self.combine(&stored);
    }

    fn remove(&self, name: &Name) {
        self.keep(|it| it != name);
    }

    fn retain(&self, existing: &HashSet<Name>) {
        self.keep(|it| existing.contains(it));
    }
}
