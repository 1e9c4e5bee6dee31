//! The order in which the parts of a fleet take a new version. The doc comments on [`After`]
//! become the CRD's descriptions.

use std::iter::successors;
use std::sync::Arc;

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;

use super::{GuardPolicy, Length, PolicySet, Settings};
use crate::engine::profile::Invalid;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct After {
    /// The name of the GuardPolicy whose clusters go first.
    pub policy: String,
    /// How long they must have run it, such as 24h. Keep it above the GitOps tool's longest retry interval.
    #[serde(default, deserialize_with = "soak")]
    #[schemars(with = "Option<String>")]
    pub soak: SignedDuration,
}

/// Unlike other lengths of time, a soak may be zero.
fn soak<'de, D: Deserializer<'de>>(value: D) -> Result<SignedDuration, D::Error> {
    match Value::deserialize(value)? {
        Value::Null => Ok(SignedDuration::ZERO),
        zero if zero.as_str().and_then(|text| text.parse().ok()) == Some(SignedDuration::ZERO) => {
            Ok(SignedDuration::ZERO)
        }
        length => Ok(Length::deserialize(length).map_err(D::Error::custom)?.0),
    }
}

impl GuardPolicy {
    /// The names of the stages before this one, the nearest first. A circle repeats, up to a bound.
    pub fn earlier_stages<'a>(
        &'a self,
        all: &'a [Arc<GuardPolicy>],
    ) -> impl Iterator<Item = &'a str> {
        let before = move |name: &&str| {
            let policy = match *name == self.name {
                true => self,
                false => all.iter().find(|policy| policy.name == *name)?,
            };
            Some(policy.spec.after.as_ref()?.policy.as_str())
        };
        let names = successors(Some(self.name.as_str()), before);
        names.skip(1).take(all.len() + 1)
    }

    /// Refuses an `after` that leads back to this policy, in which it replaces its namesake in `all`.
    pub fn check_order(&self, all: &[Arc<GuardPolicy>]) -> Result<(), Invalid> {
        let Some(last) = self.earlier_stages(all).position(|name| name == self.name) else {
            return Ok(());
        };
        let circle: Vec<_> = self.earlier_stages(all).take(last + 1).collect();
        let cause = format!(
            "the stages would form a circle ({} after {}), so none could start; remove one `after` first",
            self.name,
            circle.join(" after ")
        );
        Err(Invalid::new("spec.after.policy", cause))
    }
}

impl PolicySet {
    pub fn named(&self, name: &str) -> Option<&GuardPolicy> {
        let mut policies = self.policies().iter().map(AsRef::as_ref);
        policies.find(|policy| policy.name == name)
    }

    /// The stages that an object with these settings is in. Where the scopes of two stages of one
    /// chain overlap, it is in the earlier one, or it would wait for itself. A stage with no scope
    /// takes only what the others leave.
    pub fn stages_of<'a>(&self, settings: &Settings<'a>) -> Vec<&'a GuardPolicy> {
        let precedes = |earlier: &GuardPolicy, later: &GuardPolicy| {
            (later.earlier_stages(self.policies())).any(|name| name == earlier.name)
        };
        let outranks = |one: &GuardPolicy, other: &GuardPolicy| match (
            one.spec.scope.is_some(),
            other.spec.scope.is_some(),
        ) {
            (false, true) => false,
            (true, false) => precedes(one, other) || precedes(other, one),
            _ => precedes(one, other) && !precedes(other, one),
        };
        let mut stages: Vec<_> = settings.policies().collect();
        stages.retain(|policy| {
            self.stages.contains(&policy.name)
                && !settings.policies().any(|other| outranks(other, policy))
        });
        stages
    }
}
