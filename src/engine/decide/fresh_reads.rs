//! The objects that an allowed edit depends on. An upgrade starts with a write to one of them,
//! which a watch may not have delivered yet.

use crate::engine::change::Operation;
use crate::engine::facts::Relation;
use crate::engine::facts::evidence::Scope;
use crate::engine::model::ObjectId;
use crate::engine::plan::PlanEntry;
use crate::engine::rules::{EditContext, held, table};

pub fn dependencies(edit: &EditContext) -> Vec<ObjectId> {
    let mut ids = Vec::new();
    // What no hold refuses, no upgrade does either.
    for entry in (edit.plan.entries.iter()).filter(|entry| table::treatment(entry).is_held) {
        ids.extend(upgrade_starters(edit, entry).into_iter().cloned());
        if edit.settings.action(&held::RULE).is_some() {
            ids.extend(held::scopes(edit, entry).iter().map(Scope::lease));
        }
    }
    // The request carries the stored object, but for `/scale`.
    ids.retain(|id| *id != edit.object.id || edit.change.operation == Operation::Scale);
    ids.sort();
    ids.dedup();
    ids
}

/// What holds the versions of the entry's group and of those that it waits for.
fn upgrade_starters<'a>(edit: &EditContext, entry: &PlanEntry<'a>) -> Vec<&'a ObjectId> {
    let mut ids = Vec::from_iter(match entry.cluster {
        Some(cluster) if edit.view.asked(cluster, Some(cluster)).is_some() => Some(&cluster.id),
        Some(cluster) => cluster.link(&Relation::ControlPlane).or(Some(&cluster.id)),
        None => entry.facts.link(&Relation::Cluster),
    });
    // A topology's upgrade starts with a write to its Cluster, and with none to its members.
    if !entry.facts.marked.generated || entry.facts.id == edit.object.id {
        ids.push(&entry.facts.id);
    }
    if let Some(cluster) = entry.cluster_state.as_ref().filter(|_| !entry.is_pool()) {
        let pools = cluster.pools.iter();
        let free = pools.filter(|pool| cluster.entry_of(pool.facts).is_none() && pool.to.is_some());
        ids.extend(free.map(|pool| &pool.facts.id));
    }
    ids
}
