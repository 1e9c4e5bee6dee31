//! What a rule is given.

use super::pace::{Paced, Slots};
use crate::engine::change::{Change, FieldChange};
use crate::engine::facts::Facts;
use crate::engine::findings::fields;
use crate::engine::fleet::View;
use crate::engine::model::Version;
use crate::engine::plan::{Plan, PlanEntry, VersionEdit};
use crate::engine::policy::Settings;
use crate::engine::profile::Role;
use crate::engine::rollout::{ClusterRollout, Rollout};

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
        self.object.role() == Role::Cluster
            && entry.fields.iter().all(|field| field.parts.is_none())
    }

    /// Whether the edit is of the entry's class, or of a template that the class names.
    pub fn is_through_class(&self, entry: &PlanEntry) -> bool {
        let names_it = entry.facts.templates().any(|(id, _)| *id == self.object.id);
        let is_in_class = || self.view.fleet.is_in_class(&self.object.id);
        self.object.role() == Role::Class || !names_it && is_in_class()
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
