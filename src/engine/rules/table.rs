//! What becomes of each kind of edit.
//!
//! The edited object chooses only which rule says so, and in what words.

use std::cmp::Reverse;

use super::{
    EditContext, class_in_use, cluster_upgrading, pool_upgrading, rollout_in_progress,
    template_in_use,
};
use crate::engine::change::{FieldChange, Meaning};
use crate::engine::findings::Finding;
use crate::engine::model::{Action, Rule};
use crate::engine::plan::{EditKind, PlanEntry, Size};
use crate::engine::profile::Role;
use crate::engine::rollout::{Activity, Rollout};

pub struct Treatment {
    /// What it gets where it lands on an unfinished upgrade or rollout.
    action: Option<Action>,
    /// Freezes, windows and limits apply to it.
    pub is_paced: bool,
    /// A hold refuses it.
    pub is_held: bool,
}

#[rustfmt::skip]
pub fn treatment(entry: &PlanEntry) -> Treatment {
    use Action::{Deny, Warn};
    let in_upgrade = entry.upgrade_in_the_way().is_some();
    let sets_version = entry.version.is_some() && entry.machines != Some(0);
    let is_write_off = entry.is_pool() && entry.state.is_stalled() || entry.state.activity == Activity::Provisioning;
    let (action, is_paced, is_held) = match entry.kind {
        EditKind::Break       => (None, false, false), // `broken-topology` judges it.
        EditKind::Delete      => (None, !is_write_off, true), // Two rules of its own judge it.
        EditKind::Scale       => (None, false, true), // See `of_size`.
        EditKind::Unlisted    => (in_upgrade.then_some(Warn), false, false),
        EditKind::Harmless    => (None, false, false),
        EditKind::Rollback    => (Some(Warn), false, true),
        EditKind::Fix         => (Some(Warn), false, true),
        EditKind::Follow      => (Some(if in_upgrade { Deny } else { Warn }), false, true),
        EditKind::Interrupt   => (Some(Deny), false, true),
        EditKind::Overlap     => (Some(Warn), sets_version, true),
        EditKind::Reconfigure => (None, false, true),
        EditKind::Start       => (None, true, true),
    };
    Treatment { action, is_paced, is_held }
}

/// A new size is judged beside whatever else the edit does, so that it cannot ride on a fix.
fn of_size(edit: &EditContext, entry: &PlanEntry) -> Option<Action> {
    let pool = &entry.state;
    entry
        .upgrade_in_the_way()
        .filter(|_| entry.size == Size::Changed)?;
    let bears_it = pool.activity == Activity::Stalled && pool.platform().allows.stalled_scale;
    Some(match entry.is_pool() && pool.is_under_way() && !bears_it {
        true => edit.settings.scale_during_upgrade,
        false => Action::Warn,
    })
}

/// An entry that lands on something unfinished, and what it gets for that.
pub(super) struct Objection<'e, 'a> {
    pub entry: &'e PlanEntry<'a>,
    pub in_the_way: &'e Rollout<'a>,
    pub action: Action,
    /// The fields that it gets this for.
    pub at_fault: Vec<&'a FieldChange>,
    is_commit_step: bool,
}

/// The objections that `rule` speaks for, the worst first.
pub(super) fn objections<'e, 'a>(edit: &'e EditContext<'a>, rule: &Rule) -> Vec<Objection<'e, 'a>> {
    let entries = edit.plan.entries.iter();
    let entries =
        entries.filter(|entry| entry.in_the_way().is_some() && rule_for(edit, entry) == rule);
    let mut found: Vec<_> = entries
        .filter_map(|entry| Objection::new(edit, entry))
        .collect();
    found.sort_by_key(|objection| Reverse(objection.action));
    found
}

/// The same, as the person who edits sees them: all that is reached through the cluster is one.
pub(super) fn by_subject<'e, 'a>(edit: &'e EditContext<'a>, rule: &Rule) -> Vec<Objection<'e, 'a>> {
    let (whole, own): (Vec<_>, Vec<_>) = (objections(edit, rule).into_iter())
        .partition(|objection| edit.is_through_cluster(objection.entry));
    let whole = whole.into_iter().reduce(|mut worst, mut next| {
        next.at_fault
            .retain(|field| worst.at_fault.iter().all(|known| known.path != field.path));
        if next.action == worst.action {
            worst.at_fault.append(&mut next.at_fault);
        }
        worst
    });
    whole.into_iter().chain(own).collect()
}

fn rule_for(edit: &EditContext, entry: &PlanEntry) -> &'static Rule {
    let is_own_upgrade = entry.is_pool() && entry.state.is_under_way();
    match edit.object.role() {
        Role::Class => &class_in_use::RULE,
        Role::Template => &template_in_use::RULE,
        _ if entry.upgrade_in_the_way().is_none() => &rollout_in_progress::RULE,
        _ if is_own_upgrade && !edit.is_through_cluster(entry) => &pool_upgrading::RULE,
        _ => &cluster_upgrading::RULE,
    }
}

impl<'e, 'a> Objection<'e, 'a> {
    fn new(edit: &EditContext, entry: &'e PlanEntry<'a>) -> Option<Self> {
        let (for_kind, for_size) = (treatment(entry).action, of_size(edit, entry));
        let worst = for_kind.max(for_size)?;
        let is_at_fault = |field: &&FieldChange| match field.meaning {
            Meaning::Scale => for_size == Some(worst),
            Meaning::Unknown => worst == Action::Warn,
            _ => for_kind == Some(worst),
        };
        let at_fault: Vec<_> = entry.fields.iter().copied().filter(is_at_fault).collect();
        // A person can wait between two steps. A GitOps controller applies a commit whole or gives up.
        let is_commit_step = entry.kind == EditKind::Follow && edit.is_by_service_account();
        let only_warns = is_commit_step || entry.facts.kind.allows.queued_edits;
        Some(Self {
            entry,
            in_the_way: entry.in_the_way()?,
            action: if only_warns { Action::Warn } else { worst },
            at_fault: if at_fault.is_empty() {
                entry.fields.clone()
            } else {
                at_fault
            },
            is_commit_step,
        })
    }

    /// A finding about the fields called `names`. `risk` is what a plain warning says of them.
    pub fn finding(
        &self,
        rule: &'static Rule,
        situation: String,
        names: &str,
        risk: String,
    ) -> Finding {
        let caution = match self.entry.kind {
            EditKind::Unlisted => format!("{names} is not known to be safe to change now"),
            kind if kind == EditKind::Fix || self.in_the_way.accepts_fix() => {
                format!("the change to {names} is let through, as it may be the fix")
            }
            _ => risk,
        };
        Finding::new(rule, situation)
            .action(self.action)
            .refusal(format!("{names} cannot change yet"))
            .caution(caution)
    }

    /// Marks the ways out of an upgrade, which no policy may turn into a denial.
    pub fn concluded(&self, finding: Finding) -> Finding {
        match self.entry.kind {
            _ if self.action == Action::Deny => finding,
            EditKind::Rollback => finding.allowed_as_rollback(),
            EditKind::Fix => finding.allowed(""),
            _ if self.is_commit_step => finding.allowed_as_commit_step(),
            _ => finding,
        }
    }
}
