//! The reach of an edit to a cluster, a control plane, a pool or a part of one.

use std::collections::BTreeMap;

use super::{AffectedGroup, Effect, Route, rolls};
use crate::engine::change::{Change, FieldChange, Meaning, Operation};
use crate::engine::facts::Facts;
use crate::engine::fleet::View;
use crate::engine::profile::Role;

pub fn groups<'a>(
    change: &'a Change,
    object: &'a Facts,
    view: &View<'a>,
) -> Vec<AffectedGroup<'a>> {
    let principal = view.principal(object);
    if principal.group().is_none() || principal.marked.deleting {
        return Vec::new();
    }
    let cluster = view.cluster_of(principal);
    let respelled = is_same_release(change, principal, cluster, view);
    // An immutable field that is not risky has a rule of its own.
    let counts = |field: &&FieldChange| match field.meaning {
        Meaning::Version => !respelled,
        Meaning::Unknown => !field.immutable,
        meaning => meaning.is_risky(),
    };
    let (whole, of_entries): (Vec<_>, Vec<_>) =
        (change.fields.iter().filter(counts)).partition(|field| field.parts.is_none());
    let group = |facts, route, fields: Vec<&'a FieldChange>| {
        let effect = match route {
            Route::Direct => Effect::Replace,
            _ => Effect::MayReplace,
        };
        AffectedGroup {
            facts,
            cluster,
            route,
            effect: rolls(&fields).then_some(effect),
            fields,
        }
    };
    let mut groups = Vec::new();
    if principal.role() != Role::Cluster {
        if !whole.is_empty() || change.operation == Operation::Create {
            groups.push(group(principal, Route::Direct, whole));
        }
        return groups;
    }

    if !whole.is_empty() {
        let control_plane = view.control_plane_of(principal).unwrap_or(principal);
        groups.push(group(control_plane, Route::Cluster, whole.clone()));
    }
    let mut by_entry: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for field in of_entries {
        for part in field.parts.iter().flatten() {
            let fields = by_entry.entry((&part.pool, &part.name)).or_default();
            fields.push(field);
        }
    }
    for pool in view.pools_of(principal) {
        let entry = pool.group().and_then(|group| group.entry.as_ref());
        // A pool outside a topology has a version of its own.
        let reaches = |field: &&FieldChange| {
            field.meaning == Meaning::Rollout
                || field.meaning == Meaning::Version && entry.is_some()
        };
        let inherited: Vec<_> = whole.iter().copied().filter(reaches).collect();
        if !inherited.is_empty() {
            groups.push(group(pool, Route::Cluster, inherited));
        }
        if let Some(own) = entry.and_then(|entry| by_entry.remove(&(&pool.id.kind.kind, entry))) {
            groups.push(group(pool, Route::Direct, own));
        }
    }
    groups
}

/// A mirror, or a digest in place of a tag, is another spelling of the same release.
fn is_same_release(change: &Change, stored: &Facts, cluster: Option<&Facts>, view: &View) -> bool {
    let Some(after) = change.after.as_ref().filter(|after| after.id == stored.id) else {
        return false;
    };
    let [old, new] = [stored, after].map(|facts| facts.group()?.digest.as_ref());
    match view.asked(stored, cluster) {
        None => old.is_some() && old == new,
        asked => asked == view.asked(after, cluster),
    }
}
