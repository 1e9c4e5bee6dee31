//! GuardPolicies. One that a user hands over must be valid; one that is stored is made the best of.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use serde_json::Value;

use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::engine::profile::Invalid;
use crate::files::{self, Object};

/// The policies under `path`. Any other object is an error: it may be a policy with a slip in it.
pub fn read_policies(path: &Path) -> Result<Vec<Arc<GuardPolicy>>> {
    let read = |Object { value, origin }: &Object| {
        if value["kind"] != GuardPolicy::KIND {
            let (place, kind) = (origin.locate(&["kind"]), &value["kind"]);
            bail!("{place}: expected a {}, not {kind}", GuardPolicy::KIND);
        }
        let placed = |invalid: Invalid| anyhow!("{}: {invalid}", origin.find(&invalid.field));
        GuardPolicy::read(value).map(Arc::new).map_err(placed)
    };
    let objects = files::read_all(&[path.to_owned()])?;
    let policies = objects.iter().map(read).collect::<Result<Vec<_>>>()?;
    for (policy, Object { origin, .. }) in policies.iter().zip(&objects) {
        let placed = |invalid: Invalid| anyhow!("{}: {invalid}", origin.find(&invalid.field));
        policy.check_order(&policies).map_err(placed)?;
    }
    Ok(policies)
}

/// A GuardPolicy in a cluster or in saved state, and what was made of it.
#[derive(Clone)]
pub struct StoredPolicy {
    pub object: Value,
    pub invalid: Option<Invalid>,
    pub in_force: Option<Arc<GuardPolicy>>,
}

impl StoredPolicy {
    pub fn is_faulty(&self) -> bool {
        self.invalid.is_some() || self.in_force.iter().any(|policy| !policy.faults.is_empty())
    }

    /// An invalid spec leaves the last good one in force: `last_good`, or the one in its status.
    pub fn read(object: &Value, last_good: Option<Arc<GuardPolicy>>) -> Self {
        let (in_force, invalid) = match GuardPolicy::read_stored(object) {
            Ok(policy) => (Some(Arc::new(policy)), None),
            Err(invalid) => {
                let remembered = || GuardPolicy::last_valid(object).map(Arc::new);
                (last_good.or_else(remembered), Some(invalid))
            }
        };
        Self {
            object: object.clone(),
            invalid,
            in_force,
        }
    }
}

/// Gathers the policies of one reading, unless some were given in their place.
pub(super) struct PolicyCollector<'a> {
    given: Option<&'a [Arc<GuardPolicy>]>,
    stored: BTreeMap<String, StoredPolicy>,
}

impl<'a> PolicyCollector<'a> {
    pub fn new(given: Option<&'a [Arc<GuardPolicy>]>) -> Self {
        let stored = BTreeMap::new();
        Self { given, stored }
    }

    pub fn wants_stored(&self) -> bool {
        self.given.is_none()
    }

    pub fn offer(&mut self, object: &Value) {
        if self.wants_stored() && GuardPolicy::is(object) {
            let name = object["metadata"]["name"].to_string();
            self.stored.insert(name, StoredPolicy::read(object, None));
        }
    }

    pub fn combined(&self) -> PolicySet {
        PolicySet::new(Mode::default(), self.in_force())
    }

    /// The policies in force, and what is wrong with each that could not be used as it stands.
    pub fn finish(self) -> (Vec<Arc<GuardPolicy>>, Vec<String>) {
        let in_force = self.in_force();
        let gap = |(name, policy): (&String, &StoredPolicy)| {
            let Some(invalid) = &policy.invalid else {
                let policy = policy.in_force.as_ref()?;
                let circle = policy.check_order(&in_force).err();
                let fault = policy.faults.first().or(circle.as_ref())?;
                return Some(format!(
                    "GuardPolicy {name} is in force with a fault: {fault}"
                ));
            };
            let outcome = match policy.in_force {
                Some(_) => "its last valid spec is in force",
                None => "it is ignored",
            };
            Some(format!(
                "GuardPolicy {name} is invalid, so {outcome}: {invalid}"
            ))
        };
        let gaps = self.stored.iter().filter_map(gap).collect();
        (in_force, gaps)
    }

    fn in_force(&self) -> Vec<Arc<GuardPolicy>> {
        let stored = self
            .stored
            .values()
            .filter_map(|policy| policy.in_force.clone());
        self.given.map_or_else(|| stored.collect(), <[_]>::to_vec)
    }
}
