//! What a rule is given.

use super::pace::{Paced, Slots};
use crate::engine::change::{Change, FieldChange};
use crate::engine::facts::Facts;
use crate::engine::findings::{Detail, Finding, Waiver, activity, fields};
use crate::engine::fleet::View;
use crate::engine::model::text::list;
use crate::engine::model::{Action, Rule, Version};
use crate::engine::plan::{Plan, PlanEntry, Resume, VersionEdit, fields_behind};
use crate::engine::policy::Settings;
use crate::engine::profile::Role;
use crate::engine::rollout::{Activity, ClusterRollout, Rollout};

/// One object, as a scan's rules are given it.
pub struct ScanContext<'a> {
    pub object: &'a Facts,
    /// For a cluster, control plane or pool.
    pub state: Option<&'a Rollout<'a>>,
    pub cluster: Option<&'a ClusterRollout<'a>>,
    pub view: View<'a>,
    pub settings: Settings<'a>,
}

/// An edit and its plan.
pub struct EditContext<'a> {
    pub change: &'a Change,
    /// The edited object as it is stored; for a creation, as it is asked for.
    pub object: &'a Facts,
    pub view: View<'a>,
    pub settings: Settings<'a>,
    pub plan: Plan<'a>,
    /// The plan's entries that freezes, windows and limits apply to.
    pub paced: Vec<Paced<'a>>,
    pub slots: &'a Slots,
}

impl<'a> EditContext<'a> {
    pub fn new(
        change: &'a Change,
        object: &'a Facts,
        plan: Plan<'a>,
        view: View<'a>,
        settings: Settings<'a>,
        slots: &'a Slots,
    ) -> Self {
        let mut edit = Self {
            change,
            object,
            view,
            settings,
            plan,
            paced: Vec::new(),
            slots,
        };
        edit.paced = Paced::of_edit(&edit);
        edit
    }

    /// The edited object as it would be stored.
    pub fn after(&self) -> &'a Facts {
        self.change.after.as_ref().unwrap_or(self.object)
    }

    pub fn is_by_service_account(&self) -> bool {
        self.change.user.service_account().is_some()
    }

    /// The entries that the edit gives a known new version of their own, each with that version.
    pub fn version_edits(
        &self,
    ) -> impl Iterator<Item = (&PlanEntry<'a>, &VersionEdit<'a>, &Version)> {
        self.plan.entries.iter().filter_map(|entry| {
            let version = entry.own_version()?;
            Some((entry, version, version.new.as_ref()?))
        })
    }

    /// Whether the edit is of the entry's cluster as a whole, and not of that pool's place in it.
    pub fn is_through_cluster(&self, entry: &PlanEntry) -> bool {
        let is_own = entry.is_pool() && entry.fields.iter().any(|field| field.parts.is_some());
        self.object.role() == Role::Cluster && !is_own
    }

    /// Whether the edit is of the entry's class, or of a template that the class names.
    pub fn is_through_class(&self, entry: &PlanEntry) -> bool {
        let names_it = entry.facts.templates().any(|(id, _)| *id == self.object.id);
        let is_in_class = || self.view.fleet.is_in_class(&self.object.id);
        self.object.role() == Role::Class || !names_it && is_in_class()
    }

    /// The object besides the entry's group whose policies cover the entry: a policy that picks the
    /// edited object by its labels covers what that edit does.
    pub fn reached_through(&self, entry: &PlanEntry<'a>) -> Option<&'a Facts> {
        if self.is_through_class(entry) {
            entry.cluster
        } else {
            Some(self.object)
        }
    }

    /// The entry's own settings, unless they exempt the user.
    pub fn settings_of(&self, entry: &PlanEntry<'a>) -> Option<Settings<'a>> {
        let objects = [entry.facts].into_iter().chain(self.reached_through(entry));
        Some(self.view.settings_over(objects))
            .filter(|settings| !settings.exempts(&self.change.user))
    }

    /// The `wanted` entries for which `rule` is on, each with its own settings.
    pub fn under_own_policies(
        &self,
        rule: &Rule,
        wanted: impl Fn(&PlanEntry) -> bool,
    ) -> Vec<(&PlanEntry<'a>, Settings<'a>)> {
        let entries = self.plan.entries.iter().filter(|entry| wanted(entry));
        entries
            .filter_map(|entry| Some((entry, self.settings_of(entry)?)))
            .filter(|(_, settings)| settings.action(rule).is_some())
            .collect()
    }

    /// A finding about these entries, which is as strict as the strictest of their settings.
    pub fn finding_for<'e>(
        &self,
        rule: &'static Rule,
        situation: String,
        entries: impl IntoIterator<Item = (&'e PlanEntry<'a>, &'e Settings<'a>)>,
    ) -> Finding
    where
        'a: 'e,
    {
        let (entries, settings): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        let denying = settings
            .iter()
            .filter(|settings| settings.action(rule) == Some(Action::Deny));
        let mode = denying.map(|settings| settings.mode).max();
        // A class is judged in its own mode, which its clusters need not share.
        let is_spared = mode.is_some_and(|mode| mode < self.settings.mode);
        let resumed = entries
            .iter()
            .filter(|entry| entry.resume == Some(Resume::Pending));
        let resumed = Detail::some_of(
            "It resumes",
            resumed.map(|entry| match entry.state.activity {
                Activity::Settled => format!("{}: {}", entry.name(), list(&entry.causes, 2)),
                _ => activity::situation(&entry.state),
            }),
            3,
        );
        Finding::new(rule, situation)
            .details(resumed)
            .action(mode.map_or(Action::Warn, |_| Action::Deny))
            .waived(is_spared.then_some(Waiver::WarnMode))
            .changed(&fields_behind(self.change, entries))
    }

    /// The names of `fields`, with the edited object where that is only a part of the entry's group.
    pub fn names_for(&self, entry: &PlanEntry, fields: &[&FieldChange]) -> String {
        let (id, names) = (&self.object.id, fields::names(fields));
        if *id == entry.facts.id || self.object.role() == Role::Cluster {
            return names;
        }
        format!("{names} of its {} {}", id.kind.kind, id.name)
    }
}
