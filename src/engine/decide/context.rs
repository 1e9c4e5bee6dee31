//! An edit, set against the things that it touches. This is what a rule is given.

use super::{Waiver, exemptions};
use crate::engine::change::{Change, FieldChange, Meaning, Operation};
use crate::engine::facts::Facts;
use crate::engine::fleet::View;
use crate::engine::model::Version;
use crate::engine::policy::Settings;
use crate::engine::profile::Role;
use crate::engine::rollout::{ClusterRollout, Rollout};
use crate::engine::rules::Action;

pub struct EditContext<'a> {
    pub change: &'a Change,
    /// The edited object as it is stored; for a creation, as it is asked for.
    pub object: &'a Facts,
    pub view: View<'a>,
    pub settings: Settings<'a>,
    pub cluster: Option<ClusterRollout<'a>>,
    /// Empty for a class or a template.
    pub targets: Vec<Target<'a>>,
}

/// A cluster, control plane or pool, with the part of the edit that concerns it.
pub struct Target<'a> {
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
    pub(super) fn new(
        change: &'a Change,
        object: &'a Facts,
        view: View<'a>,
        settings: Settings<'a>,
    ) -> Self {
        let principal = view.principal(object);
        let cluster = principal
            .group()
            .and_then(|_| view.cluster_of(principal))
            .map(|cluster| view.cluster(cluster));
        let mut case = Self {
            change,
            object,
            view,
            settings,
            cluster,
            targets: Vec::new(),
        };
        if principal.group().is_some() && !principal.marked.deleting {
            case.targets = case.split_by_target(principal);
        }
        case
    }

    /// The control plane of the cluster that the edit is in.
    pub fn control_plane(&self) -> Option<&Rollout<'a>> {
        self.cluster.as_ref().map(|cluster| &cluster.control_plane)
    }

    /// The state of what would run a target's new version: for a cluster, its control plane.
    pub fn runner<'s>(&'s self, target: &'s Target<'a>) -> &'s Rollout<'a> {
        self.control_plane()
            .filter(|_| target.state.facts.role() == Role::Cluster)
            .unwrap_or(&target.state)
    }

    /// The targets that the edit gives a known new version, each with that version.
    pub fn version_edits(&self) -> impl Iterator<Item = (&Target<'a>, &Version)> {
        self.targets
            .iter()
            .filter_map(|target| Some((target, target.new_version.as_ref()?)))
    }

    /// A pool inside a cluster's topology is judged as that pool.
    fn split_by_target(&self, principal: &'a Facts) -> Vec<Target<'a>> {
        let cluster = self.cluster.as_ref();
        let mut targets = vec![self.main_target(principal)];
        for field in self.change.fields.iter().filter(|field| counts(field)) {
            let pools = field
                .parts
                .iter()
                .flatten()
                .filter_map(|part| cluster?.pool_named(part));
            for pool in pools {
                match targets
                    .iter_mut()
                    .find(|target| target.state.facts.id == pool.facts.id)
                {
                    Some(target) => target.fields.push(field),
                    None => targets.push(Target {
                        state: pool.clone(),
                        fields: vec![field],
                        asked: None,
                        new_version: None,
                        waiver: None,
                    }),
                }
            }
        }
        targets.retain(|target| {
            !target.fields.is_empty() || self.change.operation == Operation::Create
        });
        targets
    }

    fn main_target(&self, principal: &'a Facts) -> Target<'a> {
        let cluster = self.cluster.as_ref().map(|cluster| cluster.whole.facts);
        let after = self
            .change
            .after
            .as_ref()
            .filter(|_| principal.id == self.object.id);
        let asked = self
            .view
            .asked(principal, cluster)
            .filter(|_| self.change.operation != Operation::Create);
        let wanted = after.and_then(|after| self.view.asked(after, cluster));
        // A mirror, or a digest in place of a tag, is another spelling of the same release.
        let digest = |facts: &'a Facts| facts.group()?.digest.as_ref();
        let same_version = wanted.is_some() && wanted == asked
            || digest(principal).is_some()
                && digest(principal) == after.and_then(digest)
                && asked.is_none();
        let own = |field: &&FieldChange| {
            counts(field)
                && field.parts.is_none()
                && !(same_version && field.meaning == Meaning::Version)
        };
        let fields: Vec<_> = self.change.fields.iter().filter(own).collect();
        let sets_version = self.change.operation == Operation::Create
            || fields.iter().any(|field| field.meaning == Meaning::Version);
        let state = self.view.state_in(principal, self.cluster.as_ref());
        let mut target = Target {
            state,
            fields,
            asked,
            new_version: wanted.filter(|_| sets_version),
            waiver: None,
        };
        target.waiver = exemptions::waiver(self, &target);
        target
    }
}

/// Whether the rules about activity look at it. An immutable field has a rule of its own.
fn counts(field: &FieldChange) -> bool {
    field.meaning.is_risky() || field.meaning == Meaning::Unknown && !field.immutable
}

impl<'a> Target<'a> {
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
    pub fn weigh(&self, stalled: bool, scale: Action) -> Option<(Action, Vec<&'a FieldChange>)> {
        let later_patch = self
            .new_version
            .as_ref()
            .zip(self.asked.as_ref())
            .is_some_and(|(new, old)| new.is_later_patch_of(old));
        let fixes_version = stalled && (later_patch || self.corrects_rejected_version())
            || later_patch && self.state.facts.kind.allows.retarget;
        let action = |field: &FieldChange| match field.meaning {
            Meaning::Version if !fixes_version => Action::Deny,
            Meaning::Rollout if !stalled => Action::Deny,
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

    /// The platform has refused the version, as it does a mistyped one, and the edit asks for a
    /// lower one that is still an upgrade.
    fn corrects_rejected_version(&self) -> bool {
        let rejected = !self.state.target_on_any_machine
            && self
                .state
                .facts
                .group()
                .is_some_and(|group| group.failure.is_some());
        let between = |new: &Version| {
            self.state.runs.last().is_some_and(|running| new > running)
                && self.asked.as_ref().is_none_or(|old| new < old)
        };
        rejected && self.new_version.as_ref().is_some_and(between)
    }
}
