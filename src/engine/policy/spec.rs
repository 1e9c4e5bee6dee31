//! A GuardPolicy's `spec`, as users write it. The doc comments become the CRD's descriptions.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::Value;

use super::{After, Freeze, Length, Limits, PolicyScope, Window};
use crate::engine::model::{Action, User};

/// Tunes upgrade-guard. A field that is left out keeps the value it has without this policy.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PolicySpec {
    /// The objects that this policy applies to. Without it: all.
    pub scope: Option<PolicyScope>,
    /// enforce denies, warn allows with warnings, audit allows in silence. All three record.
    pub mode: Option<Mode>,
    /// What each rule does, by its id: deny, warn or "off".
    pub rules: BTreeMap<String, RuleSetting>,
    /// Whether scaling a pool in mid-upgrade is denied (the default) or warned about.
    pub scale_during_upgrade: Option<Action>,
    /// Whether every dry run gets a warning that says how many machines the edit replaces.
    pub plan_on_dry_run: Option<bool>,
    /// Who is never judged.
    pub exempt: Subjects,
    /// How long an upgrade may show no progress before it counts as stalled. Default: 1h.
    pub stalled_after: Option<Length>,
    /// How many minors a pool may trail its control plane. Default: 3, or 2 before Kubernetes 1.25.
    pub max_minor_skew: Option<u8>,
    /// How much may be rolled out at one time, counted within this policy's scope.
    pub limits: Limits,
    /// The maintenance windows in which a rollout may start. With []: at any time.
    pub windows: Option<Vec<Window>>,
    /// Periods in which no rollout may start, whatever the windows say.
    pub freezes: Vec<Freeze>,
    /// The stage that must have proven a version or a class before a cluster here may start on it.
    pub after: Option<After>,
    /// Who may override a denial, and for how long.
    pub overrides: Overrides,
    /// A line of your own for every denial, such as a link to a runbook.
    pub message: Option<String>,
    /// More kinds to guard, in the format of the built-in profiles. They apply whatever the scope.
    #[schemars(schema_with = "any_objects")]
    pub profiles: Vec<Value>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Audit,
    Warn,
    #[default]
    Enforce,
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Audit => "audit",
            Self::Warn => "warn",
            Self::Enforce => "enforce",
        }
    }
}

impl std::str::FromStr for Mode {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        [Self::Enforce, Self::Warn, Self::Audit]
            .into_iter()
            .find(|mode| mode.as_str() == text)
            .ok_or("expected enforce, warn or audit")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Subjects {
    /// Exact user names.
    pub users: Vec<String>,
    /// Exact group names.
    pub groups: Vec<String>,
    /// ServiceAccounts, each as NAMESPACE/NAME.
    pub service_accounts: Vec<String>,
}

impl Subjects {
    pub fn include(&self, user: &User) -> bool {
        let is_account = |account: (&str, &str)| {
            self.service_accounts
                .iter()
                .any(|listed| listed.split_once('/') == Some(account))
        };
        self.users.contains(&user.username)
            || user.groups.iter().any(|group| self.groups.contains(group))
            || user.service_account().is_some_and(is_account)
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Overrides {
    /// Whose edits an override lets through. Without it: everyone's. With {}: nobody's.
    pub allowed: Option<Subjects>,
    /// How far ahead an override may end. Default: 24h.
    pub max_duration: Option<Length>,
}

/// A rule's action, or `None` for off.
#[derive(Clone, Copy, Debug)]
pub struct RuleSetting(pub Option<Action>);

impl<'de> Deserialize<'de> for RuleSetting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            // kubectl reads a bare `off` as false.
            value if value == "off" || value == false => Ok(Self(None)),
            value => Action::deserialize(value)
                .map(|action| Self(Some(action)))
                .map_err(|_| D::Error::custom("expected deny, warn or off")),
        }
    }
}

impl JsonSchema for RuleSetting {
    fn schema_name() -> Cow<'static, str> {
        "RuleSetting".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"x-kubernetes-preserve-unknown-fields": true, "enum": ["deny", "warn", "off", false]})
    }
}

fn any_objects(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "array", "items": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}})
}
