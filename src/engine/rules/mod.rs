//! The rules, one file each. They know roles, never kinds.

pub mod broken_topology;
pub mod class_in_use;
pub mod cluster_upgrading;
mod context;
pub mod control_plane_lost;
pub mod deletes_machines;
pub mod held;
pub mod immutable_change;
mod local;
pub mod migration_in_progress;
pub mod missing_template;
pub mod not_upgradeable;
pub mod override_in_force;
mod overrides;
pub mod pace;
pub mod pending_certificates;
pub mod pool_upgrading;
pub mod rollout_in_progress;
pub mod table;
pub mod template_in_use;
pub mod unhealthy_nodes;
pub mod upgrade_stalled;
pub mod version_downgrade;
pub mod version_drift;
pub mod version_skew;
pub mod version_skip;

use std::ops::Deref;

use super::findings::Finding;
use super::model::{Action, DenialSort, Rule};
pub use context::{EditContext, ScanContext};
pub use overrides::Override;

/// Every rule. Findings of equal weight come in this order.
pub static RULES: &[RuleEntry] = &[
    RuleEntry::new(&immutable_change::RULE).edits(immutable_change::judge),
    RuleEntry::new(&broken_topology::RULE).edits(broken_topology::judge),
    RuleEntry::new(&control_plane_lost::RULE).paces(control_plane_lost::judge),
    RuleEntry::new(&deletes_machines::RULE).paces(deletes_machines::judge),
    RuleEntry::new(&held::RULE)
        .edits(held::judge)
        .scans(held::inspect),
    RuleEntry::new(&migration_in_progress::RULE)
        .edits(|edit| local::judge(edit, migration_in_progress::look))
        .scans(|seen| local::inspect(seen, migration_in_progress::look)),
    RuleEntry::new(&pool_upgrading::RULE).edits(pool_upgrading::judge),
    RuleEntry::new(&cluster_upgrading::RULE).edits(cluster_upgrading::judge),
    RuleEntry::new(&class_in_use::RULE).edits(class_in_use::judge),
    RuleEntry::new(&template_in_use::RULE).edits(template_in_use::judge),
    RuleEntry::new(&version_skip::RULE).edits(version_skip::judge),
    RuleEntry::new(&version_downgrade::RULE).edits(version_downgrade::judge),
    RuleEntry::new(&version_skew::RULE)
        .edits(version_skew::judge)
        .scans(version_skew::inspect),
    RuleEntry::new(&pace::not_proven::RULE).paces(pace::not_proven::judge),
    RuleEntry::new(&pace::change_freeze::RULE).paces(pace::change_freeze::judge),
    RuleEntry::new(&pace::outside_window::RULE).paces(pace::outside_window::judge),
    RuleEntry::new(&pace::too_many_rollouts::RULE).paces(pace::too_many_rollouts::judge),
    RuleEntry::new(&pace::wide_rollout::RULE).paces(pace::wide_rollout::judge),
    RuleEntry::new(&pace::stalled_elsewhere::RULE).edits(pace::stalled_elsewhere::judge),
    RuleEntry::new(&rollout_in_progress::RULE).edits(rollout_in_progress::judge),
    RuleEntry::new(&not_upgradeable::RULE).edits(not_upgradeable::judge),
    RuleEntry::new(&unhealthy_nodes::RULE)
        .edits(|edit| local::judge(edit, unhealthy_nodes::look))
        .scans(|seen| local::inspect(seen, unhealthy_nodes::look)),
    RuleEntry::new(&pending_certificates::RULE)
        .edits(|edit| local::judge(edit, pending_certificates::look))
        .scans(|seen| local::inspect(seen, pending_certificates::look)),
    RuleEntry::new(&upgrade_stalled::RULE).scans(upgrade_stalled::inspect),
    RuleEntry::new(&version_drift::RULE).scans(version_drift::inspect),
    RuleEntry::new(&missing_template::RULE).scans(missing_template::inspect),
    RuleEntry::new(&override_in_force::RULE).scans(override_in_force::inspect),
];

type Judge = fn(&EditContext) -> Vec<Finding>;
type Inspect = fn(&ScanContext) -> Vec<Finding>;

/// A rule, with how it judges an edit and how it judges an object as it stands.
pub struct RuleEntry {
    pub rule: &'static Rule,
    pub judge: Option<Judge>,
    pub inspect: Option<Inspect>,
    /// It applies the policy of each pool that an edit rolls or deletes, and not the edited object's.
    pub is_pace: bool,
}

impl RuleEntry {
    const fn new(rule: &'static Rule) -> Self {
        Self {
            rule,
            judge: None,
            inspect: None,
            is_pace: false,
        }
    }

    const fn edits(self, judge: Judge) -> Self {
        Self {
            judge: Some(judge),
            ..self
        }
    }

    const fn paces(self, judge: Judge) -> Self {
        Self {
            is_pace: true,
            ..self.edits(judge)
        }
    }

    const fn scans(self, inspect: Inspect) -> Self {
        Self {
            inspect: Some(inspect),
            ..self
        }
    }
}

impl Deref for RuleEntry {
    type Target = Rule;

    fn deref(&self) -> &Rule {
        self.rule
    }
}

pub fn by_id(id: &str) -> Option<&'static RuleEntry> {
    RULES.iter().find(|rule| rule.id == id)
}

#[test]
fn policies_may_name_exactly_the_rules_of_the_table() {
    let mut ids: Vec<_> = RULES.iter().map(|rule| rule.id).collect();
    ids.sort_unstable();
    assert_eq!(ids, super::model::RULE_IDS, "see src/engine/model/rule.rs");
}
