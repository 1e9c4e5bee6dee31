//! What a team has tuned.

mod cron;
mod length;
mod pace;
mod scope;
mod set;
mod spec;
mod stage;

use serde_json::{Value, json};

use crate::engine::model::RULE_IDS;
use crate::engine::profile::{Invalid, Profiles, read_at};
pub use length::Length;
pub use pace::{Freeze, Limits, Window};
pub use scope::{Placement, PolicyScope};
pub use set::{PolicySet, Settings};
pub use spec::{Mode, PolicySpec, Subjects};
pub use stage::After;

const LONGEST_MESSAGE: usize = 300;

/// One valid GuardPolicy.
#[derive(Debug)]
pub struct GuardPolicy {
    pub name: String,
    pub spec: PolicySpec,
    pub profiles: Profiles,
    /// Mistakes in its scope or its profiles, with which it works all the same.
    pub faults: Vec<Invalid>,
}

impl GuardPolicy {
    pub const GROUP: &str = "upgrade-guard.dev";
    pub const API_VERSION: &str = "upgrade-guard.dev/v1alpha1";
    pub const KIND: &str = "GuardPolicy";

    /// Whether `object` is meant to be one.
    pub fn is(object: &Value) -> bool {
        object["kind"] == Self::KIND
            && object["apiVersion"]
                .as_str()
                .is_some_and(|text| text.starts_with(Self::GROUP))
    }

    /// The spec that an object's status remembers as its last valid one. It outlasts a restart, which
    /// would otherwise turn a slip in an audit-mode policy into enforcement.
    pub fn last_valid(object: &Value) -> Option<GuardPolicy> {
        let spec = object["status"].get("lastValidSpec")?;
        let (api_version, metadata) = (GuardPolicy::API_VERSION, &object["metadata"]);
        GuardPolicy::read_stored(
            &json!({"apiVersion": api_version, "metadata": metadata, "spec": spec}),
        )
        .ok()
    }

    /// Reads a policy that is being handed in, so that its author can still fix a fault.
    pub fn read(object: &Value) -> Result<Self, Invalid> {
        let policy = Self::read_stored(object)?;
        policy.faults.first().cloned().map_or(Ok(policy), Err)
    }

    /// A stored policy may be older than the check that finds its fault, and must keep working.
    pub fn read_stored(object: &Value) -> Result<Self, Invalid> {
        if object["apiVersion"] != Self::API_VERSION {
            return Err(Invalid::new(
                "apiVersion",
                format!("expected {}", Self::API_VERSION),
            ));
        }
        let known = ["apiVersion", "kind", "metadata", "spec", "status"];
        if let Some(key) = object
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.keys())
            .find(|key| !known.contains(&key.as_str()))
        {
            return Err(Invalid::new(key, "unknown field: settings go under spec"));
        }
        let spec: PolicySpec = read_at::<Option<_>>("spec", &object["spec"])?.unwrap_or_default();
        validate(&spec)?;
        let mut profiles = Profiles::default();
        let mut faults: Vec<_> = spec.scope.iter().flat_map(PolicyScope::faults).collect();
        for (index, profile) in spec.profiles.iter().enumerate() {
            let (own, its_faults) = Profiles::read(&format!("spec.profiles[{index}]"), profile)?;
            profiles.extend(&own);
            faults.extend(its_faults);
        }
        Ok(Self {
            name: object["metadata"]["name"]
                .as_str()
                .unwrap_or_default()
                .into(),
            spec,
            profiles,
            faults,
        })
    }
}

fn validate(spec: &PolicySpec) -> Result<(), Invalid> {
    if let Some(id) = spec
        .rules
        .keys()
        .find(|id| !RULE_IDS.contains(&id.as_str()))
    {
        return Err(Invalid::new(
            format!("spec.rules.{id}"),
            format!("unknown rule, expected one of {}", RULE_IDS.join(", ")),
        ));
    }
    for (field, subjects) in [
        ("spec.exempt", Some(&spec.exempt)),
        ("spec.overrides.allowed", spec.overrides.allowed.as_ref()),
    ] {
        let malformed = |account: &String| {
            !account
                .split_once('/')
                .is_some_and(|(namespace, name)| !namespace.is_empty() && !name.is_empty())
        };
        if let Some(index) =
            subjects.and_then(|subjects| subjects.service_accounts.iter().position(malformed))
        {
            return Err(Invalid::new(
                format!("{field}.serviceAccounts[{index}]"),
                "expected NAMESPACE/NAME",
            ));
        }
    }
    spec.scope.iter().try_for_each(PolicyScope::validate)?;
    if spec.after.iter().any(|after| after.policy.is_empty()) {
        return Err(Invalid::new(
            "spec.after.policy",
            "expected a policy's name",
        ));
    }
    let is_empty = |freeze: &Freeze| freeze.from >= Some(freeze.until);
    if let Some(index) = spec.freezes.iter().position(is_empty) {
        let field = format!("spec.freezes[{index}].until");
        return Err(Invalid::new(field, "must be later than from"));
    }
    if spec
        .message
        .as_ref()
        .is_some_and(|message| message.chars().count() > LONGEST_MESSAGE)
    {
        return Err(Invalid::new(
            "spec.message",
            format!("is longer than {LONGEST_MESSAGE} characters"),
        ));
    }
    Ok(())
}
