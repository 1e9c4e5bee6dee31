//! The objects that an allowed edit depends on. An upgrade starts with a write to one of them,
//! which a watch may not have delivered yet.

use super::EditContext;
use crate::engine::change::Operation;
use crate::engine::facts::evidence::Scope;
use crate::engine::facts::{Facts, Relation};
use crate::engine::model::ObjectId;
use crate::engine::profile::Role;
use crate::engine::rules::held;

pub fn dependencies(case: &EditContext) -> Vec<ObjectId> {
    let mut ids = Vec::new();
    let risky = case
        .targets
        .iter()
        .filter(|target| target.fields.iter().any(|field| field.meaning.is_risky()));
    for target in risky {
        let facts = target.state.facts;
        let cluster = case.cluster.as_ref().map(|cluster| cluster.whole.facts);
        ids.extend(upgrade_starters(case, facts, cluster));
        if let Some(cluster) = case.cluster.as_ref().filter(|_| !target.is_pool()) {
            let free_standing = cluster
                .pools
                .iter()
                .filter(|pool| cluster.entry_of(pool.facts).is_none() && pool.to.is_some());
            ids.extend(free_standing.map(|pool| pool.facts.id.clone()));
        }
        if case.settings.action(&held::RULE).is_some() {
            ids.extend(held::scopes(case, target).iter().map(Scope::lease));
        }
    }
    let harmful = case.change.operation == Operation::Delete
        || case
            .change
            .fields
            .iter()
            .any(|field| field.meaning.is_risky());
    if harmful && case.object.role() == Role::Template {
        let users = case
            .view
            .referrers(&case.object.id)
            .filter(|user| user.group().is_some())
            .take(MOST_TEMPLATE_USERS);
        ids.extend(users.map(|user| case.view.principal(user).id.clone()));
    }
    // The request carries the stored object, but for `/scale`.
    ids.retain(|id| *id != case.object.id || case.change.operation == Operation::Scale);
    ids.sort();
    ids.dedup();
    ids
}

const MOST_TEMPLATE_USERS: usize = 16;

/// `facts` itself, and the object that holds its control plane's version.
fn upgrade_starters(case: &EditContext, facts: &Facts, cluster: Option<&Facts>) -> Vec<ObjectId> {
    let version_holder = match cluster {
        Some(cluster) if case.view.asked(cluster, Some(cluster)).is_some() => Some(&cluster.id),
        Some(cluster) => cluster.link(&Relation::ControlPlane).or(Some(&cluster.id)),
        None => facts.link(&Relation::Cluster),
    };
    [Some(&facts.id), version_holder]
        .into_iter()
        .flatten()
        .cloned()
        .collect()
}
