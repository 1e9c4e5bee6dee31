//! The objects that an allowed edit depends on. An upgrade starts with a write to one of them,
//! which a watch may not have delivered yet.

use crate::engine::change::Operation;
use crate::engine::facts::Relation;
use crate::engine::facts::evidence::Scope;
use crate::engine::impact::{AffectedGroup, Route};
use crate::engine::model::ObjectId;
use crate::engine::rules::{EditContext, held};

pub fn dependencies(edit: &EditContext) -> Vec<ObjectId> {
    let deletion = edit.change.operation == Operation::Delete;
    let mut ids = Vec::new();
    for group in &edit.impact.groups {
        let is_risky = group.is_at_risk();
        if is_risky || deletion {
            ids.extend(upgrade_starters(edit, group).cloned());
        }
        if is_risky && edit.settings.action(&held::RULE).is_some() {
            ids.extend(held::scopes(edit, group).iter().map(Scope::lease));
        }
    }
    // A cluster or control plane also waits for the pools that have versions of their own.
    let waits_for_pools = (edit.edited.iter())
        .any(|it| !it.is_pool() && it.fields.iter().any(|field| field.meaning.is_risky()));
    if let Some(cluster) = edit.cluster.as_ref().filter(|_| waits_for_pools) {
        let pools = cluster.pools.iter();
        let free = pools.filter(|pool| cluster.entry_of(pool.facts).is_none() && pool.to.is_some());
        ids.extend(free.map(|pool| pool.facts.id.clone()));
    }
    // The request carries the stored object, but for `/scale`.
    ids.retain(|id| *id != edit.object.id || edit.change.operation == Operation::Scale);
    ids.sort();
    ids.dedup();
    ids
}

/// The group itself, unless it only follows its cluster, and what holds its control plane's version.
fn upgrade_starters<'a>(
    edit: &EditContext,
    group: &AffectedGroup<'a>,
) -> impl Iterator<Item = &'a ObjectId> + use<'a> {
    let version_holder = match group.cluster {
        Some(cluster) if edit.view.asked(cluster, Some(cluster)).is_some() => Some(&cluster.id),
        Some(cluster) => cluster.link(&Relation::ControlPlane).or(Some(&cluster.id)),
        None => group.facts.link(&Relation::Cluster),
    };
    let own = matches!(group.route, Route::Direct | Route::Template).then_some(&group.facts.id);
    own.into_iter().chain(version_holder)
}
