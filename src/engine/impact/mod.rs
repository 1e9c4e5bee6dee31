//! Whom an edit reaches, and what happens to their machines.
//!
//! This is worked out once for each edit. Rules, holds, fresh reads and messages all read the list.

mod direct;
mod shared;

use super::change::{Change, FieldChange, Meaning};
use super::facts::Facts;
use super::fleet::View;
use super::profile::Role;
pub use shared::TemplateUser;

#[derive(Default)]
pub struct Impact<'a> {
    /// Those of one cluster stand together.
    pub groups: Vec<AffectedGroup<'a>>,
    /// For a template: what names it.
    pub template_users: Vec<TemplateUser<'a>>,
}

/// A pool or control plane that an edit reaches. A cluster stands in where it is its own control
/// plane, or where the member that is reached is not stored.
pub struct AffectedGroup<'a> {
    pub facts: &'a Facts,
    pub cluster: Option<&'a Facts>,
    pub route: Route,
    /// `None` where no machine that exists is touched, as by scaling.
    pub effect: Option<Effect>,
    /// The fields by which the edit reaches it. A creation or a deletion has none.
    pub fields: Vec<&'a FieldChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// The edit is of the group itself, of a part of it, or of its entry in a topology.
    Direct,
    /// The edit is of its cluster as a whole.
    Cluster,
    /// The edit is of its cluster's class, or of a template that the class names.
    Class,
    /// The edit is of a template that it names.
    Template,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Replace,
    /// It cannot be worked out, and counts as a replacement.
    MayReplace,
}

impl<'a> Impact<'a> {
    /// `object` is the stored one, or the new one of a creation.
    pub fn of(change: &'a Change, object: &'a Facts, view: &View<'a>) -> Self {
        let mut impact = Self::default();
        match object.role() {
            Role::Class => impact.groups = shared::of_class(change, object, view),
            Role::Template => {
                impact.template_users = shared::users(change, object, view);
                impact.groups = shared::of_template(change, object, &impact.template_users, view);
            }
            _ => impact.groups = direct::groups(change, object, view),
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

impl<'a> AffectedGroup<'a> {
    /// The fields that can do harm in mid-upgrade.
    pub fn risky_fields(&self) -> impl Iterator<Item = &'a FieldChange> {
        let fields = self.fields.iter().copied();
        fields.filter(|field| field.meaning.is_risky())
    }
}

/// The fields by which any of `groups` is reached, each once, in the order of the edit.
pub fn fields_of<'a, 'g, 'f: 'g>(
    change: &'a Change,
    groups: impl IntoIterator<Item = &'g AffectedGroup<'f>>,
) -> Vec<&'a FieldChange> {
    let fields = groups.into_iter().flat_map(|group| &group.fields);
    let reaching: foldhash::HashSet<_> = fields.map(|field| std::ptr::from_ref(*field)).collect();
    let all = change.fields.iter();
    all.filter(|field| reaching.contains(&std::ptr::from_ref(*field)))
        .collect()
}

fn rolls(fields: &[&FieldChange]) -> bool {
    (fields.iter()).any(|field| field.meaning.is_risky() && field.meaning != Meaning::Scale)
}
