//! Whom an edit reaches, and what happens to their machines.
//!
//! This is worked out once for each edit. Rules, holds, fresh reads and messages all read the list.

mod behind;
mod direct;
mod group;
mod plan;
mod rendered;
mod requirements;
mod resumed;
mod shared;

use super::change::{Change, FieldChange, Operation};
use super::facts::Facts;
use super::fleet::{Fleet, View};
use super::model::ObjectId;
use super::profile::Role;
pub use group::{AffectedGroup, Effect, Route};
pub use plan::{PlanEntry, PlanTotal, plan_commit};
use rendered::TopologyEdit;
pub use shared::TemplateUser;

#[derive(Default)]
pub struct Impact<'a> {
    /// What the rules judge. Those of one cluster stand together.
    pub groups: Vec<AffectedGroup<'a>>,
    /// What starts no rollout of the asker's: a pool that goes, a topology that breaks or is mended,
    /// and what an extension might make of a label or a count.
    pub noted: Vec<AffectedGroup<'a>>,
    /// For a template: what names it.
    pub template_users: Vec<TemplateUser<'a>>,
    /// The classes and templates that were needed, and whose content is not at hand.
    pub unread: Vec<ObjectId>,
}

impl<'a> Impact<'a> {
    /// `object` is the stored one, or the new one of a creation.
    pub fn of(change: &'a Change, object: &'a Facts, view: &View<'a>) -> Self {
        Self::in_commit(change, object, view, None)
    }

    /// `commit` is the fleet once all the edits that come with this one are applied.
    fn in_commit(
        change: &'a Change,
        object: &'a Facts,
        view: &View<'a>,
        commit: Option<&'a Fleet>,
    ) -> Self {
        let mut impact = Self::default();
        match object.role() {
            Role::Class => impact.groups = shared::of_class(change, object, view),
            Role::Template => {
                impact.template_users = shared::users(change, object, view);
                impact.groups = shared::of_template(change, object, &impact.template_users, view);
            }
            _ if change.operation == Operation::Delete => {
                impact.noted = direct::deleted(object, view)
            }
            _ => impact.groups = direct::groups(change, object, view),
        }
        if change.edits_topology_input() {
            TopologyEdit {
                change,
                object,
                view,
                commit,
            }
            .refine(&mut impact);
        }
        impact
    }

    /// The groups, a cluster at a time. One that has no cluster comes alone.
    pub fn by_cluster(&self) -> impl Iterator<Item = &[AffectedGroup<'a>]> {
        self.groups.chunk_by(|one, next| {
            (one.cluster.zip(next.cluster)).is_some_and(|(one, next)| one.id == next.id)
        })
    }
}

/// The fields by which any of `groups` is reached, each once, in the order of the edit.
pub fn fields_of<'a, 'g, 'f: 'g>(
    change: &'a Change,
    groups: impl IntoIterator<Item = &'g AffectedGroup<'f>>,
) -> Vec<&'a FieldChange> {
    let fields = groups.into_iter().flat_map(|group| &group.fields);
    let reaching: foldhash::HashSet<_> = fields.map(|field| std::ptr::from_ref(*field)).collect();
    let all = change.fields.iter().chain(&change.latent);
    all.filter(|field| reaching.contains(&std::ptr::from_ref(*field)))
        .collect()
}
