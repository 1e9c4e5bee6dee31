//! The ways in which an edit takes away all of a group's machines.

use foldhash::{HashMap, HashSet};

use super::{Effect, GroupEdit, Loss, Size, direct};
use crate::engine::change::{Change, FieldChange, Meaning, Operation};
use crate::engine::facts::{Facts, TopologyEntry};
use crate::engine::fleet::View;
use crate::engine::profile::{Role, Step};

pub fn edits<'a>(change: &'a Change, object: &'a Facts, view: &View<'a>) -> Vec<GroupEdit<'a>> {
    let mut edits = match change.operation {
        Operation::Create => Vec::new(),
        Operation::Delete => of_objects(object, view),
        _ if object.role() == Role::Cluster => of_entries(change, object, view),
        _ => Vec::from_iter(of_size(change, view.owning_group(object), view)),
    };
    edits.retain(|edit| !edit.facts.marked.deleting && edit.count_machines(view) != Some(0));
    edits
}

fn goes<'a>(facts: &'a Facts, why: Option<String>, view: &View<'a>) -> GroupEdit<'a> {
    GroupEdit {
        effect: Some(Effect::Delete),
        causes: Vec::from_iter(why),
        ..GroupEdit::new(facts, view.cluster_of(facts))
    }
}

/// What goes with `object`, or with all that a Namespace or a CRD holds.
fn of_objects<'a>(object: &'a Facts, view: &View<'a>) -> Vec<GroupEdit<'a>> {
    let deleted = match object.role() {
        Role::Evidence => view.sorted(|facts| object.contains(facts)),
        // A machine is made again, and so is the set of a deployment.
        _ if view.owning_group(object).id != object.id && !object.kind.part_of_pool => Vec::new(),
        _ => vec![object],
    };
    let (mut edits, mut seen) = (Vec::new(), HashSet::default());
    // A cluster comes first, so that its control plane does not count as lost without it.
    let (clusters, others): (Vec<_>, Vec<_>) = (deleted.into_iter())
        .filter(|facts| facts.takes_machines && !facts.marked.moved)
        .partition(|facts| facts.role() == Role::Cluster);
    for facts in clusters.into_iter().chain(others) {
        let group = match facts.role() {
            Role::Template => view
                .referrers(&facts.id)
                .find(|user| user.role() == Role::Cluster),
            _ => Some(view.owning_group(facts)).filter(|group| group.machine_group().is_some()),
        };
        let is_live = |group: &&Facts| {
            let cluster = view.cluster_of(group);
            !group.marked.foreign && !cluster.is_some_and(|cluster| cluster.marked.deleting)
        };
        let Some(group) = group
            .filter(is_live)
            .filter(|group| !seen.contains(&group.id))
        else {
            continue;
        };
        let why =
            |member: &Facts| (member.id != object.id).then(|| format!("{} is deleted", object.id));
        let members = direct::members(group, view).into_iter();
        let members = members.filter(|member| member.takes_machines && seen.insert(&member.id));
        edits.extend(members.map(|member| {
            let mut edit = goes(member, why(member), view);
            let stays = group.role() == Role::ControlPlane && edit.cluster.is_some();
            edit.loss = stays.then(Loss::control_plane);
            edit
        }));
        seen.insert(&group.id);
        edits.extend(
            unstored(group, entries(group).collect(), view).map(|edit| GroupEdit {
                causes: Vec::from_iter(why(group)),
                ..edit
            }),
        );
    }
    edits
}

/// The pools that a cluster's spec drops, renames, scales to zero or strips of a role that it needs.
fn of_entries<'a>(change: &'a Change, cluster: &'a Facts, view: &View<'a>) -> Vec<GroupEdit<'a>> {
    let Some(after) = &change.after else {
        return Vec::new();
    };
    let listed: HashMap<_, _> = entries(after).map(|entry| (entry.key(), entry)).collect();
    // An autoscaler brings back a pool of workers that it has had in its care, but no etcd member.
    let afterwards = |old: &TopologyEntry| {
        let is_autoscaled = |new: &TopologyEntry| old.autoscaled && new.autoscaled;
        let new = listed.get(&old.key()).copied();
        new.filter(|new| new.replicas != Some(0) || is_autoscaled(new) && old.roles.is_empty())
    };
    let with_machines = || entries(cluster).filter(|entry| entry.replicas != Some(0));
    let kept_roles: HashSet<_> = with_machines()
        .filter_map(|old| Some((old, afterwards(old)?)))
        .flat_map(|(old, new)| old.roles.iter().filter(|role| new.roles.contains(role)))
        .collect();
    let lost_role =
        |entry: &'a TopologyEntry| entry.roles.iter().find(|role| !kept_roles.contains(role));
    let gone: Vec<_> = with_machines()
        .filter(|entry| afterwards(entry).is_none() || lost_role(entry).is_some())
        .collect();
    let why = |entry: &TopologyEntry| {
        let fate = match afterwards(entry) {
            Some(_) => "gives up a role that no other has",
            None if listed.contains_key(&entry.key()) => "is scaled to zero",
            None => "is dropped or renamed",
        };
        format!("pool {} {fate}", entry.part.name)
    };
    let with_fields = |mut edit: GroupEdit<'a>, entries: &[&TopologyEntry]| {
        let concerns = |field: &&FieldChange| {
            let mut parts = field.parts.iter().flatten();
            is_zero_size(field) && parts.any(|part| entries.iter().any(|entry| entry.part == *part))
        };
        edit.fields = change.fields.iter().filter(concerns).collect();
        edit.causes = entries.iter().map(|entry| why(entry)).collect();
        edit
    };

    let mut edits = Vec::new();
    for pool in view
        .pools_of(cluster)
        .into_iter()
        .filter(|_| !gone.is_empty())
    {
        let entry = gone
            .iter()
            .find(|entry| Some(entry.key()) == pool.entry_key());
        edits.extend(entry.map(|entry| with_fields(goes(pool, None, view), &[entry])));
    }
    if let Some(mut edit) = unstored(cluster, gone.clone(), view) {
        let lost = gone.iter().find_map(|entry| lost_role(entry));
        edit.loss = lost.cloned().map(Loss);
        let inline = edit.inline_pools.clone();
        edits.push(with_fields(edit, &inline));
    }
    let control_plane = view.control_plane_of(cluster).unwrap_or(cluster);
    edits.extend(of_size(change, control_plane, view));
    edits
}

/// Those of the resumed `pools` that left their topology while it was paused, and so are still there.
pub fn of_dropped<'a>(
    cluster: &Facts,
    after: &Facts,
    pools: impl Iterator<Item = &'a Facts>,
    view: &View<'a>,
) -> Vec<GroupEdit<'a>> {
    let listed: HashSet<_> = (entries(cluster)
        .chain(entries(after))
        .map(TopologyEntry::key))
    .collect();
    let is_unpaused = cluster.is_paused(view.now) && after.topology_input.is_some();
    let dropped = pools
        .filter(|pool| is_unpaused && pool.marked.generated)
        .filter_map(|pool| {
            let (_, name) = pool.entry_key().filter(|key| !listed.contains(key))?;
            let why = format!("pool {name} was dropped or renamed during the pause");
            Some(goes(pool, Some(why), view))
        });
    dropped
        .filter(|edit| edit.count_machines(view) != Some(0))
        .collect()
}

/// One edit of the cluster for those of `pools` that have no object of their own.
fn unstored<'a>(
    cluster: &'a Facts,
    mut pools: Vec<&'a TopologyEntry>,
    view: &View<'a>,
) -> Option<GroupEdit<'a>> {
    pools.first()?;
    let stored: HashSet<_> = (view.referrers(&cluster.id).filter_map(Facts::entry_key)).collect();
    pools.retain(|entry| !stored.contains(&entry.key()));
    // Where pools are objects, one that a paused topology has not made has no machines.
    let is_unmade = !stored.is_empty() && cluster.is_paused(view.now);
    (!pools.is_empty() && !is_unmade).then(|| GroupEdit {
        inline_pools: pools,
        ..goes(cluster, None, view)
    })
}

/// An autoscaler may take a pool to zero, and will bring it back.
fn of_size<'a>(change: &'a Change, facts: &'a Facts, view: &View<'a>) -> Option<GroupEdit<'a>> {
    let is_own = |field: &&FieldChange| {
        let is_replicas = field.path.0.last() == Some(&Step::Field("replicas".into()));
        field.parts.is_none() && (is_replicas || change.kind.replicas.asked.reads(&field.path))
    };
    let after = change.after.as_ref().filter(|after| after.id == facts.id);
    let scaled = after.unwrap_or(facts);
    let (old, new) = (facts.machine_group()?, scaled.machine_group()?);
    // A profile may say that a pool with no size has none.
    let is_emptied = new.replicas == Some(0) && old.replicas != Some(0);
    let field = change.fields.iter().find(|field| {
        is_emptied && field.meaning == Meaning::Scale || is_own(field) && is_zero_size(field)
    })?;
    let is_autoscaled = old.autoscaled && new.autoscaled
        || scaled.marked.scaled_externally
        || change.operation == Operation::Scale && change.user.service_account().is_some();
    // A deployment makes up for a set of its own that is emptied.
    let is_whole =
        change.id == facts.id || change.kind.part_of_pool || change.kind.role == Role::Cluster;
    (is_whole && !is_autoscaled).then(|| GroupEdit {
        size: Size::Changed,
        fields: vec![field],
        loss: (facts.role() != Role::Pool).then(Loss::control_plane),
        ..goes(facts, Some("it is scaled to zero".into()), view)
    })
}

fn is_zero_size(field: &FieldChange) -> bool {
    field.meaning == Meaning::Scale && field.new.as_ref().is_some_and(|size| size == 0)
}

fn entries(cluster: &Facts) -> impl Iterator<Item = &TopologyEntry> {
    cluster
        .machine_group()
        .into_iter()
        .flat_map(|group| &group.entries)
}
