//! What a rule is given.

use super::pace::{Slots, Start};
use crate::engine::change::{Change, FieldChange, Meaning, Operation};
use crate::engine::facts::Facts;
use crate::engine::findings::{Waiver, fields};
use crate::engine::fleet::View;
use crate::engine::impact::{Impact, Route, fields_of};
use crate::engine::model::{Action, Version};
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

/// An edit, set against the things that it reaches.
pub struct EditContext<'a> {
    pub change: &'a Change,
    /// The edited object as it is stored; for a creation, as it is asked for.
    pub object: &'a Facts,
    pub view: View<'a>,
    pub settings: Settings<'a>,
    pub impact: Impact<'a>,
    /// The cluster that the edited object belongs to. A class or a template has none.
    pub cluster: Option<ClusterRollout<'a>>,
    /// The impact's groups as the person who edits sees them: all that is reached through the
    /// cluster is one edit of that cluster. Empty for a class or a template.
    pub edited: Vec<EditedGroup<'a>>,
    /// The rollouts that it would begin, where a pace rule could mind them.
    pub starts: Vec<Start<'a>>,
    pub slots: &'a Slots,
}

/// A cluster, control plane or pool, with the part of the edit that concerns it.
pub struct EditedGroup<'a> {
    pub state: Rollout<'a>,
    /// The risky and the unknown ones. Empty for a creation.
    pub fields: Vec<&'a FieldChange>,
    /// The version that it asks for now.
    pub asked: Option<Version>,
    /// The other version that the edit asks for, where that is known.
    pub new_version: Option<Version>,
    pub waiver: Option<Waiver>,
}

impl<'a> EditContext<'a> {
    pub fn new(
        change: &'a Change,
        object: &'a Facts,
        view: View<'a>,
        settings: Settings<'a>,
        slots: &'a Slots,
    ) -> Self {
        let owning_group = view.owning_group(object);
        let cluster = owning_group
            .machine_group()
            .and_then(|_| view.cluster_of(owning_group))
            .map(|cluster| view.cluster_around(cluster, owning_group));
        let mut edit = Self {
            change,
            object,
            view,
            settings,
            impact: Impact::of(change, object, &view),
            cluster,
            edited: Vec::new(),
            starts: Vec::new(),
            slots,
        };
        let by = |route| {
            edit.impact
                .groups
                .iter()
                .filter(move |it| it.route == route)
        };
        let whole = Some(fields_of(change, by(Route::Cluster))).filter(|it| !it.is_empty());
        let direct = by(Route::Direct).map(|group| (group.facts, group.fields.clone()));
        let edited = whole
            .map(|fields| (owning_group, fields))
            .into_iter()
            .chain(direct);
        edit.edited = edited
            .map(|(facts, fields)| edit.edited_group(facts, fields))
            .collect();
        edit
    }

    /// The control plane of the cluster that the edit is in.
    pub fn control_plane(&self) -> Option<&Rollout<'a>> {
        self.cluster.as_ref().map(|cluster| &cluster.control_plane)
    }

    /// The state of what would run a target's new version: for a cluster, its control plane.
    pub fn version_runner<'s>(&'s self, target: &'s EditedGroup<'a>) -> &'s Rollout<'a> {
        self.control_plane()
            .filter(|_| target.state.facts.role() == Role::Cluster)
            .unwrap_or(&target.state)
    }

    /// The targets that the edit gives a known new version, each with that version.
    pub fn version_edits(&self) -> impl Iterator<Item = (&EditedGroup<'a>, &Version)> {
        self.edited
            .iter()
            .filter_map(|target| Some((target, target.new_version.as_ref()?)))
    }

    /// The names of `fields`, with the edited object where that is only a part of `group`.
    pub fn names_for(&self, group: &EditedGroup, fields: &[&FieldChange]) -> String {
        let (id, names) = (&self.object.id, fields::names(fields));
        if *id == group.state.facts.id || self.object.role() == Role::Cluster {
            return names;
        }
        format!("{names} of its {} {}", id.kind.kind, id.name)
    }

    fn edited_group(&self, facts: &'a Facts, fields: Vec<&'a FieldChange>) -> EditedGroup<'a> {
        let cluster = self.cluster.as_ref().map(|cluster| cluster.whole.facts);
        let creation = self.change.operation == Operation::Create;
        let sets_version = creation || fields.iter().any(|it| it.meaning == Meaning::Version);
        let asks_nothing = facts.machine_group().is_some_and(|it| it.asked.is_none());
        let speaks_for_it = |it: &Facts| it.id == facts.id || it.kind.part_of_pool && asks_nothing;
        let after = (self.change.after.as_ref()).filter(|it| sets_version && speaks_for_it(it));
        EditedGroup {
            state: self.view.state_in(facts, self.cluster.as_ref()),
            fields,
            asked: self.view.asked(facts, cluster).filter(|_| !creation),
            new_version: after.and_then(|after| self.view.asked(after, cluster)),
            waiver: None,
        }
    }
}

impl<'a> EditedGroup<'a> {
    pub fn is_pool(&self) -> bool {
        self.state.facts.role() == Role::Pool
    }

    pub fn fields_meaning(&self, meaning: Meaning) -> Vec<&'a FieldChange> {
        self.fields
            .iter()
            .copied()
            .filter(|field| field.meaning == meaning)
            .collect()
    }

    /// What the edit deserves in mid-upgrade, and the fields that deserve it. A stalled upgrade
    /// must be open to its fix: another template or config, or a later patch.
    pub fn weigh(
        &self,
        accepts_cure: bool,
        scale: Action,
    ) -> Option<(Action, Vec<&'a FieldChange>)> {
        let (asked, facts) = (self.asked.as_ref(), self.state.facts);
        // Once the cluster itself is done, a later patch is a second upgrade on top of its pools'.
        let is_unfinished = facts.machine_group().is_some_and(|group| group.upgrading)
            || !self.state.target_on_any_machine;
        let retargets = self.state.platform().allows.retarget && (is_unfinished || self.is_pool());
        let fixes_version = match &self.new_version {
            Some(new) => {
                let later_patch = asked.is_some_and(|asked| new.is_later_patch_of(asked));
                later_patch && (accepts_cure || retargets) || self.state.is_corrected_by(asked, new)
            }
            // A disconnected cluster can name the release that mends it only by its digest.
            None => accepts_cure,
        };
        let action = |field: &FieldChange| match field.meaning {
            _ if self.state.facts.kind.allows.queued_edits => Action::Warn,
            Meaning::Version if !fixes_version => Action::Deny,
            Meaning::Rollout if !accepts_cure => Action::Deny,
            Meaning::Scale => scale,
            _ => Action::Warn,
        };
        let worst = self.fields.iter().map(|field| action(field)).max()?;
        Some((
            worst,
            self.fields
                .iter()
                .copied()
                .filter(|field| action(field) == worst)
                .collect(),
        ))
    }
}
