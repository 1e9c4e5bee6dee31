//! What a team has tuned, and how several policies combine.
//!
//! The policies that cover an object apply in order, and the last to set a value wins: first those
//! with no scope, then those with one, each lot by name. Exemptions and profiles add up.

mod spec;

use std::sync::{Arc, LazyLock};

use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::engine::change::User;
use crate::engine::facts::Facts;
use crate::engine::model::Labels;
use crate::engine::profile::{Invalid, Profiles, read_at};
use crate::engine::rules::{Action, RULES, Rule};
pub use spec::{Mode, PolicySpec, Subjects};

const LONGEST_MESSAGE: usize = 300;

/// One valid GuardPolicy.
#[derive(Debug)]
pub struct GuardPolicy {
    pub name: String,
    pub spec: PolicySpec,
    profiles: Profiles,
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
        GuardPolicy::read(&json!({"apiVersion": api_version, "metadata": metadata, "spec": spec}))
            .ok()
    }

    pub fn read(object: &Value) -> Result<Self, Invalid> {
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
        for (index, profile) in spec.profiles.iter().enumerate() {
            profiles.extend(&Profiles::read(
                &format!("spec.profiles[{index}]"),
                profile,
            )?);
        }
        Ok(Self {
            name: object["metadata"]["name"]
                .as_str()
                .unwrap_or_default()
                .into(),
            spec,
            profiles,
        })
    }
}

fn validate(spec: &PolicySpec) -> Result<(), Invalid> {
    if let Some(id) = spec.rules.keys().find(|id| Rule::by_id(id).is_none()) {
        let known: Vec<_> = RULES.iter().map(|rule| rule.id).collect();
        return Err(Invalid::new(
            format!("spec.rules.{id}"),
            format!("unknown rule, expected one of {}", known.join(", ")),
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

/// All the policies in force.
#[derive(Clone, Debug)]
pub struct PolicySet {
    mode: Mode,
    policies: Vec<Arc<GuardPolicy>>,
    profiles: Profiles,
}

impl PolicySet {
    /// `mode` holds wherever no policy sets one.
    pub fn new(mode: Mode, mut policies: Vec<Arc<GuardPolicy>>) -> Self {
        policies.sort_by_key(|policy| (policy.spec.scope.is_some(), policy.name.clone()));
        let mut profiles = Profiles::built_in().clone();
        policies
            .iter()
            .for_each(|policy| profiles.extend(&policy.profiles));
        Self {
            mode,
            policies,
            profiles,
        }
    }

    pub fn defaults() -> &'static Self {
        static DEFAULTS: LazyLock<PolicySet> =
            LazyLock::new(|| PolicySet::new(Mode::Enforce, Vec::new()));
        &DEFAULTS
    }

    /// The built-in profiles, and the policies' own.
    pub fn profiles(&self) -> &Profiles {
        &self.profiles
    }

    /// Whether `user` is never judged, whatever the object. It is known before any is parsed.
    pub fn exempts(&self, user: &User) -> bool {
        let mut unscoped = self
            .policies
            .iter()
            .filter(|policy| policy.spec.scope.is_none());
        self.profiles
            .controllers()
            .binary_search_by(|name| name.as_str().cmp(&user.username))
            .is_ok()
            || unscoped.any(|policy| policy.spec.exempt.include(user))
    }

    pub fn settings_for(&self, facts: &Facts) -> Settings<'_> {
        self.settings(&facts.id.namespace, &facts.labels)
    }

    /// What holds for an object with no labels.
    pub fn settings_in(&self, namespace: &str) -> Settings<'_> {
        self.settings(namespace, &Labels::default())
    }

    fn settings(&self, namespace: &str, labels: &Labels) -> Settings<'_> {
        let covering = self
            .policies
            .iter()
            .map(|policy| &policy.spec)
            .filter(|spec| {
                spec.scope
                    .as_ref()
                    .is_none_or(|scope| scope.covers(namespace, labels))
            });
        let specs: Vec<_> = covering.rev().collect();
        let latest = || specs.iter().copied();
        Settings {
            mode: latest().find_map(|spec| spec.mode).unwrap_or(self.mode),
            scale_during_upgrade: latest()
                .find_map(|spec| spec.scale_during_upgrade)
                .unwrap_or(Action::Deny),
            stalled_after: latest()
                .find_map(|spec| spec.stalled_after)
                .map_or(SignedDuration::from_hours(1), |span| span.0),
            max_minor_skew: latest().find_map(|spec| spec.max_minor_skew).map(u32::from),
            may_override: latest().find_map(|spec| spec.overrides.allowed.as_ref()),
            longest_override: latest()
                .find_map(|spec| spec.overrides.max_duration)
                .map_or(SignedDuration::from_hours(24), |span| span.0),
            message: latest()
                .find_map(|spec| spec.message.as_deref())
                .filter(|message| !message.is_empty()),
            specs,
        }
    }
}

/// What holds for one object.
#[derive(Clone, Debug)]
pub struct Settings<'a> {
    pub mode: Mode,
    pub scale_during_upgrade: Action,
    pub stalled_after: SignedDuration,
    pub max_minor_skew: Option<u32>,
    /// `None` for everyone.
    pub may_override: Option<&'a Subjects>,
    pub longest_override: SignedDuration,
    pub message: Option<&'a str>,
    /// The last to apply comes first.
    specs: Vec<&'a PolicySpec>,
}

impl Settings<'_> {
    /// What `rule` does, or `None` if it is off.
    pub fn action(&self, rule: &Rule) -> Option<Action> {
        self.specs
            .iter()
            .find_map(|spec| spec.rules.get(rule.id))
            .map_or(Some(rule.default), |setting| setting.0)
    }

    pub fn exempts(&self, user: &User) -> bool {
        self.specs.iter().any(|spec| spec.exempt.include(user))
    }
}
