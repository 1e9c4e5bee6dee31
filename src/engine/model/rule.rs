//! What a rule is called, and what it does by default.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The ids that policies and overrides may name. Users store them, so none is ever removed.
pub const RULE_IDS: &[&str] = &[
    "broken-topology",
    "change-freeze",
    "class-in-use",
    "cluster-upgrading",
    "control-plane-lost",
    "deletes-machines",
    "held",
    "immutable-change",
    "migration-in-progress",
    "missing-template",
    "not-proven",
    "not-upgradeable",
    "outside-window",
    "override-in-force",
    "pending-certificates",
    "pool-upgrading",
    "rollout-in-progress",
    "stalled-elsewhere",
    "template-in-use",
    "too-many-rollouts",
    "unhealthy-nodes",
    "upgrade-stalled",
    "version-downgrade",
    "version-drift",
    "version-skew",
    "version-skip",
    "wide-rollout",
];

#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    /// The most that it does unless a policy says otherwise.
    pub default: Action,
    /// The sort of its denials, unless a finding says otherwise.
    pub sort: DenialSort,
    /// What it finds, in one line.
    pub summary: &'static str,
    /// Its page, in Markdown, below the summary.
    pub page: &'static str,
}

/// Whether retrying a denied edit can help.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DenialSort {
    /// The same edit passes later.
    WillWait,
    /// The edit will never pass as it is.
    MustChange,
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Warn,
    Deny,
}

impl Action {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Warn => "warn",
            Self::Deny => "deny",
        }
    }
}
