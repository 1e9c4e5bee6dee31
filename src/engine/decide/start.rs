//! Whether a rollout could start now, asked of the ordinary rules with no edit in sight.

use std::cmp::Reverse;

use super::edit::findings_of;
use crate::engine::change::Change;
use crate::engine::facts::{Facts, Relation};
use crate::engine::findings::Finding;
use crate::engine::fleet::View;
use crate::engine::model::{DenialSort, ObjectId, User, Version};
use crate::engine::plan::Plan;
use crate::engine::policy::Mode;
use crate::engine::rules::pace::Slots;
use crate::engine::rules::{EditContext, RuleEntry};

/// A rollout that nobody has asked for yet.
pub struct Start<'a> {
    /// A pool, a control plane, or a cluster with all its members.
    pub of: &'a Facts,
    /// The version that the control plane runs, according to the user.
    pub from: Option<&'a Version>,
    /// The version, if it is an upgrade.
    pub to: Option<&'a Version>,
    /// The name of the class that the cluster would move to.
    pub class: Option<&'a str>,
    /// Who would ask, if that is known, for the policies' exemptions.
    pub by: Option<&'a User>,
    pub slots: &'a Slots,
}

impl<'a> Start<'a> {
    /// What the `wanted` rules find, the worst first.
    pub fn findings(&self, view: View<'a>, wanted: impl Fn(&RuleEntry) -> bool) -> Vec<Finding> {
        let facts = view.owning_group(self.of);
        let mut change = Change::none(facts, self.by.cloned().unwrap_or_default());
        change.after = self.class.map(|name| {
            let mut moved = facts.clone();
            for (_, class) in (moved.links.iter_mut()).filter(|link| link.0 == Relation::Class) {
                *class = ObjectId::new(class.kind.clone(), &class.namespace, name);
            }
            moved
        });
        let plan = Plan::of_start(facts, [self.from, self.to], &view);
        let mut settings = view.settings_for(facts);
        // The caller has a mode of its own, so only what is enforced here can deny.
        settings.mode = Mode::Enforce;
        let edit = EditContext::new(&change, facts, plan, view, settings, self.slots);
        let mut findings = findings_of(&edit, wanted);
        findings.sort_by_key(|finding| Reverse(finding.action));
        findings
    }

    /// The freezes, windows, slots and stages that refuse it for now.
    pub fn obstacles(&self, view: View<'a>) -> Vec<Finding> {
        let mut findings = self.findings(view, |rule| rule.is_pace);
        findings.retain(|finding| finding.denies() && finding.sort == DenialSort::WillWait);
        findings
    }
}
