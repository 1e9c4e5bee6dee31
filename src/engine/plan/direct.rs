//! What an edit of a cluster, a control plane, a pool or a part of one asks for, by its fields.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::{GroupEdit, Size, Template, VersionEdit, topology};
use crate::engine::change::{Change, FieldChange, Meaning, Operation, Reach};
use crate::engine::facts::{Facts, TopologyEntry};
use crate::engine::fleet::View;
use crate::engine::profile::Role;

pub fn edits<'a>(change: &'a Change, object: &'a Facts, view: &View<'a>) -> Vec<GroupEdit<'a>> {
    let group = view.owning_group(object);
    if group.machine_group().is_none() || group.marked.deleting {
        return Vec::new();
    }
    let cluster = view.cluster_of(group);
    let version = version_edit(change, group, cluster, view);
    let is_respelled = version.is_none() && object.id == group.id;
    // A fixed field that is not risky has a rule of its own, and a topology's inputs are rendered.
    let counts = |field: &&FieldChange| match field.meaning {
        Meaning::Version => !is_respelled,
        Meaning::Unknown => !field.immutable,
        meaning => meaning.is_risky() && !topology::is_input(change, field),
    };
    let fields = change.fields.iter().filter(counts);
    let mut edits = if group.role() == Role::Cluster {
        of_cluster(change, group, version, fields.collect(), view)
    } else {
        let mut edit = GroupEdit::new(group, cluster).with_fields(fields, view);
        edit.version = version;
        match change.after.as_ref().filter(|after| after.id == group.id) {
            _ if change.operation == Operation::Create => edit.size = Size::Created,
            _ if edit.effect.is_none() => {}
            Some(after) => spare_earlier(&mut edit, after, view),
            None if object.kind.part_of_pool => {}
            None => {
                let part = &object.id.kind.kind;
                edit.mark_rolled(Some(format!("the edit is only of its {part}")));
                edit.template =
                    edit.template
                        .max(match edit.fields.iter().any(|field| field.rolls()) {
                            true => Template::Changed,
                            false => Template::Unlisted,
                        });
            }
        }
        vec![edit]
    };
    edits.retain(|edit| !edit.fields.is_empty() || edit.size == Size::Created);
    edits
}

/// `None` for a mirror, or a digest in place of a tag, which only spell the same release otherwise.
fn version_edit<'a>(
    change: &'a Change,
    group: &'a Facts,
    cluster: Option<&Facts>,
    view: &View,
) -> Option<VersionEdit<'a>> {
    let is_new = change.operation == Operation::Create;
    let sets_version = (change.fields.iter()).any(|field| field.meaning == Meaning::Version);
    let stored = group.machine_group().filter(|_| is_new || sets_version)?;
    let speaks_for_group =
        |after: &&Facts| after.id == group.id || after.kind.part_of_pool && stored.asked.is_none();
    let after = change.after.as_ref().filter(speaks_for_group)?;
    let version = VersionEdit {
        old: view.asked(group, cluster).filter(|_| !is_new),
        new: view.asked(after, cluster),
        digest: after.machine_group()?.digest.as_ref(),
        holder: group,
    };
    let is_same = match &version.old {
        None => !is_new && stored.digest.is_some() && stored.digest.as_ref() == version.digest,
        old => *old == version.new,
    };
    (!is_same).then_some(version)
}

fn of_cluster<'a>(
    change: &'a Change,
    cluster: &'a Facts,
    version: Option<VersionEdit<'a>>,
    fields: Vec<&'a FieldChange>,
    view: &View<'a>,
) -> Vec<GroupEdit<'a>> {
    // Outside a topology, the pools in a cluster's spec have no objects of their own.
    let is_whole = |field: &&FieldChange| field.parts.is_none() || cluster.topology_input.is_none();
    let (whole, of_entries): (Vec<_>, Vec<_>) = fields.into_iter().partition(is_whole);
    let mut by_entry: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for field in of_entries {
        for part in field.parts.iter().flatten() {
            let fields = by_entry.entry((&part.pool, &part.name)).or_default();
            fields.push(field);
        }
    }
    let edit_of = |member, fields: Vec<&'a FieldChange>| {
        let (versions, mut others): (Vec<_>, Vec<_>) =
            (fields.into_iter()).partition(|field| field.meaning == Meaning::Version);
        let mut edit = GroupEdit::new(member, Some(cluster));
        edit.version = version.clone().filter(|_| !versions.is_empty());
        // What a version does to a topology's machines comes from rendering it.
        match change.edits_topology_input() {
            true => edit.fields = versions,
            false => others.extend(versions),
        }
        // A cluster's other fields configure its control plane's services, but may reach its pools.
        let is_listed =
            (others.iter()).any(|field| field.meaning != Meaning::Unknown && field.rolls());
        let mut edit = edit.with_fields(others, view);
        if !is_listed && !edit.is_pool() {
            (edit.effect, edit.uncertain_because) = (None, None);
        }
        edit
    };
    let control_plane = view.control_plane_of(cluster).unwrap_or(cluster);
    let mut edits = vec![edit_of(control_plane, whole.clone())];
    edits[0].inline_pools = only_pools(cluster, &whole).unwrap_or_default();

    // A cluster that has begun no upgrade, and is asked for the version that it runs, moves no pool.
    let at_rest = cluster.machine_group().filter(|group| !group.upgrading);
    let new = version.as_ref().and_then(|version| version.new.as_ref());
    let stays = new.is_some() && at_rest.is_some_and(|group| group.running.as_ref() == new);
    let is_deferred = deferral(change.after.as_ref());
    for pool in view.pools_of(cluster) {
        let name = pool.machine_group().and_then(|group| group.entry.as_ref());
        let key = name.map(|name| (&pool.id.kind.kind, name));
        let takes_version = follows_version(pool) && !stays && !is_deferred(pool);
        let reaches = |field: &&FieldChange| match field.meaning {
            Meaning::Rollout | Meaning::Unknown => {
                !matches!(field.reach, Reach::ControlPlane | Reach::Later)
            }
            meaning => meaning == Meaning::Version && takes_version,
        };
        let own = key.and_then(|key| by_entry.remove(&key));
        let inherited = whole.iter().copied().filter(reaches);
        let fields = inherited.chain(own.into_iter().flatten());
        let mut edit = edit_of(pool, fields.collect());
        // A pool that keeps its own version may still run a part of its cluster's release.
        for field in whole
            .iter()
            .filter(|field| field.meaning == Meaning::Version)
        {
            let uncertain_because = match &field.reach {
                Reach::Pools => None,
                Reach::Perhaps(reason) => Some(reason.to_string()),
                _ => continue,
            };
            let mut rolled = GroupEdit::new(pool, Some(cluster));
            (rolled.template, rolled.fields) = (Template::Changed, vec![*field]);
            rolled.mark_rolled(uncertain_because);
            edit.merge(rolled);
        }
        edits.push(edit);
    }
    edits
}

/// The pools in the cluster's spec that `fields` roll, if they roll nothing else.
fn only_pools<'a>(cluster: &'a Facts, fields: &[&FieldChange]) -> Option<Vec<&'a TopologyEntry>> {
    let mut named = HashSet::default();
    for field in fields.iter().filter(|field| field.rolls()) {
        let parts = field.parts.as_ref()?.iter();
        named.extend(parts.map(|part| (&*part.pool, &*part.name)));
    }
    let entries = cluster.machine_group()?.entries.iter();
    Some(
        entries
            .filter(|entry| named.contains(&entry.key()))
            .collect(),
    )
}

/// Tells the pools whose upgrade `cluster` defers.
pub(super) fn deferral(cluster: Option<&Facts>) -> impl Fn(&Facts) -> bool {
    let groups = cluster.and_then(Facts::machine_group).into_iter();
    let deferred: HashSet<_> = groups
        .flat_map(|group| &group.entries)
        .filter(|entry| entry.deferred)
        .map(|entry| (entry.part.pool.clone(), entry.part.name.clone()))
        .collect();
    move |pool| {
        let name = pool.machine_group().and_then(|group| group.entry.clone());
        name.is_some_and(|name| deferred.contains(&(pool.id.kind.kind.clone(), name)))
    }
}

/// Whether a pool takes its cluster's version. Any other has its own, or keeps its machines.
pub(super) fn follows_version(pool: &Facts) -> bool {
    pool.machine_group().is_some_and(|group| {
        group.entry.is_some() || group.in_place && pool.kind.version.asked.is_empty()
    })
}

/// A pool that goes back to an earlier set's version and templates keeps that set's machines.
fn spare_earlier<'a>(edit: &mut GroupEdit<'a>, after: &Facts, view: &View<'a>) {
    let asked = after.machine_group().and_then(|group| group.asked.as_ref());
    let mut sets = view.sets_at(edit.facts, asked);
    sets.retain(|_| edit.is_pool());
    let mut rolling = edit.fields.iter().filter(|field| field.rolls());
    let only_renames =
        rolling.all(|field| field.meaning == Meaning::Version || field.names_template);
    // Only a pool's sets can show that a template is new to it, as in an edit of an outdated copy.
    let had = |wanted| {
        let earlier = sets.iter().copied().chain([edit.facts]);
        earlier.flat_map(Facts::templates).any(|own| own == wanted)
    };
    let is_earlier = only_renames && (sets.is_empty() || after.templates().all(had));
    if is_earlier && edit.template == Template::Changed {
        edit.template = Template::Earlier;
    }
    if sets.is_empty() && edit.version.is_some() {
        edit.spare_those_at(view.asked(after, edit.cluster).as_ref(), view);
    } else if only_renames {
        sets.retain(|set| set.templates().eq(after.templates()));
        let kept = sets.iter().filter_map(|set| set.machine_group()?.current);
        edit.spared = kept.fold(edit.spared, u32::max);
    }
}

/// A cluster's control plane and pools, or any other group alone.
pub(super) fn members<'a>(facts: &'a Facts, view: &View<'a>) -> Vec<&'a Facts> {
    if facts.role() != Role::Cluster {
        return vec![facts];
    }
    let control_plane = view.control_plane_of(facts).unwrap_or(facts);
    [vec![control_plane], view.pools_of(facts)].concat()
}
