//! The rules, one file each. They know roles, never kinds.

pub mod class_in_use;
pub mod cluster_upgrading;
pub mod held;
pub mod immutable_change;
mod local;
pub mod migration_in_progress;
pub mod missing_template;
pub mod override_in_force;
pub mod pending_certificates;
pub mod pool_upgrading;
pub mod rollout_in_progress;
pub mod template_in_use;
pub mod unhealthy_nodes;
pub mod upgrade_stalled;
pub mod version_downgrade;
pub mod version_drift;
pub mod version_skew;
pub mod version_skip;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::decide::{EditContext, Finding, Sighting};

/// Every rule. Findings of equal weight come in this order.
pub static RULES: &[&Rule] = &[
    &immutable_change::RULE,
    &held::RULE,
    &migration_in_progress::RULE,
    &pool_upgrading::RULE,
    &cluster_upgrading::RULE,
    &class_in_use::RULE,
    &template_in_use::RULE,
    &version_skip::RULE,
    &version_downgrade::RULE,
    &version_skew::RULE,
    &rollout_in_progress::RULE,
    &unhealthy_nodes::RULE,
    &pending_certificates::RULE,
    &upgrade_stalled::RULE,
    &version_drift::RULE,
    &missing_template::RULE,
    &override_in_force::RULE,
];

#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    /// The most that it does unless a policy says otherwise.
    pub default: Action,
    /// What it finds, in one line.
    pub summary: &'static str,
    /// Its page, in Markdown, below the summary.
    pub page: &'static str,
    /// Judges an edit.
    pub judge: Option<fn(&EditContext) -> Vec<Finding>>,
    /// Judges an object as it stands.
    pub inspect: Option<fn(&Sighting) -> Vec<Finding>>,
}

impl Rule {
    pub fn by_id(id: &str) -> Option<&'static Self> {
        RULES.iter().copied().find(|rule| rule.id == id)
    }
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
