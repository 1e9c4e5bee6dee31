//! The reach of an edit to a cluster, a control plane, a pool or a part of one.

use std::collections::BTreeMap;

use super::{AffectedGroup, Effect, Route};
use crate::engine::change::{Change, FieldChange, Meaning, Operation, Reach};
use crate::engine::facts::Facts;
use crate::engine::fleet::View;
use crate::engine::profile::Role;

pub fn groups<'a>(
    change: &'a Change,
    object: &'a Facts,
    view: &View<'a>,
) -> Vec<AffectedGroup<'a>> {
    let owning_group = view.owning_group(object);
    if owning_group.machine_group().is_none() || owning_group.marked.deleting {
        return Vec::new();
    }
    let cluster = view.cluster_of(owning_group);
    let respelled = is_same_release(change, owning_group, cluster, view);
    // An immutable field that is not risky has a rule of its own.
    let counts = |field: &&FieldChange| match field.meaning {
        Meaning::Version => !respelled,
        Meaning::Unknown => !field.immutable,
        meaning => meaning.is_risky(),
    };
    let (whole, of_entries): (Vec<_>, Vec<_>) =
        (change.fields.iter().filter(counts)).partition(|field| field.parts.is_none());
    let group = |facts, route, fields| {
        let group = AffectedGroup::new(facts, cluster, route, fields).by_profile(view);
        (!group.fields.is_empty() || change.operation == Operation::Create).then_some(group)
    };
    let mut groups = Vec::new();
    if owning_group.role() != Role::Cluster {
        groups.extend(group(owning_group, Route::Direct, whole));
        for group in groups.iter_mut().filter(|it| it.effect.is_some()) {
            match change
                .after
                .as_ref()
                .filter(|after| after.id == owning_group.id)
            {
                Some(after) => group.spare_earlier(after, view),
                None if object.kind.part_of_pool => {}
                None => group.mark_rolled(Some(format!(
                    "the edit is only of its {}",
                    object.id.kind.kind
                ))),
            }
        }
        return groups;
    }

    if !whole.is_empty() {
        let control_plane = view.control_plane_of(owning_group).unwrap_or(owning_group);
        groups.extend(group(control_plane, Route::Cluster, whole.clone()));
    }
    let mut by_entry: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for field in of_entries {
        for part in field.parts.iter().flatten() {
            let fields = by_entry.entry((&part.pool, &part.name)).or_default();
            fields.push(field);
        }
    }
    let stays = keeps_what_runs(change, owning_group, view);
    for pool in view.pools_of(owning_group) {
        let entry = pool.machine_group().and_then(|group| group.entry.as_ref());
        // Any other pool has a version of its own, or keeps its machines as they are.
        let updates_in_place = pool.machine_group().is_some_and(|group| group.in_place);
        let follows_version =
            entry.is_some() || updates_in_place && pool.kind.version.asked.is_empty() && !stays;
        let reaches = |field: &&FieldChange| {
            field.meaning == Meaning::Rollout && !matches!(field.reach, Reach::ControlPlane)
                || field.meaning == Meaning::Version && follows_version
        };
        let inherited: Vec<_> = whole.iter().copied().filter(reaches).collect();
        groups.extend(group(pool, Route::Cluster, inherited));
        if let Some(own) = entry.and_then(|entry| by_entry.remove(&(&pool.id.kind.kind, entry))) {
            groups.extend(group(pool, Route::Direct, own));
        }
    }
    groups
}

/// What goes with a deleted cluster, control plane or pool.
pub fn deleted<'a>(object: &'a Facts, view: &View<'a>) -> Vec<AffectedGroup<'a>> {
    let members = match object.role() {
        Role::Cluster => [
            Vec::from_iter(view.control_plane_of(object)),
            view.pools_of(object),
        ]
        .concat(),
        _ if object.machine_group().is_some() && view.owning_group(object).id == object.id => {
            vec![object]
        }
        _ => Vec::new(),
    };
    let goes = |facts| AffectedGroup {
        effect: Some(Effect::Delete),
        ..AffectedGroup::new(facts, view.cluster_of(object), Route::Direct, Vec::new())
    };
    members.into_iter().map(goes).collect()
}

/// Whether a cluster that has begun no upgrade is asked for the version that it runs.
fn keeps_what_runs(change: &Change, cluster: &Facts, view: &View) -> bool {
    let asked = (change.after.as_ref()).and_then(|after| view.asked(after, Some(cluster)));
    let at_rest = cluster.machine_group().filter(|group| !group.upgrading);
    asked.is_some() && at_rest.is_some_and(|group| group.running == asked)
}

/// A mirror, or a digest in place of a tag, is another spelling of the same release.
fn is_same_release(change: &Change, stored: &Facts, cluster: Option<&Facts>, view: &View) -> bool {
    let Some(after) = change.after.as_ref().filter(|after| after.id == stored.id) else {
        return false;
    };
    let [old, new] = [stored, after].map(|facts| facts.machine_group()?.digest.as_ref());
    match view.asked(stored, cluster) {
        None => old.is_some() && old == new,
        asked => asked == view.asked(after, cluster),
    }
}
