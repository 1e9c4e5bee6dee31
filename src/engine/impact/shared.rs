//! The reach of an edit to what many may share: a class or a template.

use super::{AffectedGroup, Route, requirements};
use crate::engine::change::{Change, FieldChange, Meaning, Operation};
use crate::engine::facts::{Facts, PartName, Relation, TopologyEntry};
use crate::engine::fleet::View;
use crate::engine::profile::Role;

/// Something that names a template.
pub struct TemplateUser<'a> {
    pub facts: &'a Facts,
    /// The worker classes that a class names it for; `None` stands for the control plane.
    pub parts: Vec<Option<&'a PartName>>,
}

impl TemplateUser<'_> {
    /// Whatever a template holds, a pool that names it needs it to exist.
    fn minds(&self, change: &Change) -> bool {
        let names_it = !self.parts.is_empty();
        !change.is_inert || names_it && change.operation == Operation::Delete
    }
}

pub fn of_class<'a>(change: &'a Change, class: &Facts, view: &View<'a>) -> Vec<AffectedGroup<'a>> {
    let fields = change.fields.iter();
    let edited: Vec<_> = fields
        .filter(|field| matches!(field.meaning, Meaning::Rollout | Meaning::Unknown))
        .collect();
    let deletion = change.operation == Operation::Delete;
    if edited.is_empty() && !deletion {
        return Vec::new();
    }
    through_class(change, class, view, |entry| {
        let reaches = |field: &&FieldChange| match &field.parts {
            Some(parts) => entry.is_some_and(|entry| parts.iter().any(|part| entry.is_of(part))),
            None => true,
        };
        let fields: Vec<_> = edited.iter().copied().filter(reaches).collect();
        (deletion || !fields.is_empty()).then_some(fields)
    })
}

pub fn of_template<'a>(
    change: &'a Change,
    template: &Facts,
    users: &[TemplateUser<'a>],
    view: &View<'a>,
) -> Vec<AffectedGroup<'a>> {
    let mut groups = Vec::new();
    for user in users.iter().filter(|user| user.minds(change)) {
        let is_class = user.facts.role() == Role::Class;
        let mut fields = change.template_edits(is_class);
        let after = change.after.as_ref().unwrap_or(template);
        if is_selected(template, user.facts) == is_selected(after, user.facts) {
            fields.retain(|field| !field.is_label());
        }
        if fields.is_empty() && change.operation == Operation::Update {
            continue;
        }
        if is_class {
            groups.extend(through_class(change, user.facts, view, |entry| {
                let is_made_from_it = match entry {
                    Some(entry) => user.parts.iter().flatten().any(|part| entry.is_of(part)),
                    None => user.parts.contains(&None),
                };
                is_made_from_it.then(|| fields.clone())
            }));
        // An outgoing set makes no more machines.
        } else if view.owning_group(user.facts).id == user.facts.id {
            let mut group = AffectedGroup::new(
                user.facts,
                view.cluster_of(user.facts),
                Route::Template,
                fields,
            );
            if template.kind.effects.followed {
                group = group.by_profile(view);
                if change.operation != Operation::Update && is_selected(template, user.facts) {
                    group.mark_rolled(None);
                }
            } else if template.marked.generated && !group.fields.is_empty() {
                group.mark_rolled(Some(
                    "its topology may undo the edit with a new copy".into(),
                ));
            }
            groups.push(group);
        }
    }
    groups.sort_by_key(|group| group.cluster.map(|cluster| &cluster.id));
    groups
}

pub fn users<'a>(change: &Change, template: &Facts, view: &View<'a>) -> Vec<TemplateUser<'a>> {
    // Such kinds live where there is one cluster, so the scan is short.
    let after = change.after.as_ref().unwrap_or(template);
    let selects = |pool: &Facts| is_selected(template, pool) || is_selected(after, pool);
    let selecting = (template.kind.effects.selected).then(|| view.sorted(selects));
    let template = &template.id;
    let is_active = |facts: &&Facts| {
        let owning_group = view.owning_group(facts);
        // A deployment's set is no user of its own once it is empty, or while both name the template.
        let superfluous = owning_group.id != facts.id
            && (facts
                .machine_group()
                .is_some_and(|set| set.replicas == Some(0))
                || owning_group.templates().any(|(id, _)| id == template));
        let leaving = (view.cluster_of(facts)).is_some_and(|it| is_leaving(change, it, view));
        !facts.marked.deleting && !superfluous && !leaving
    };
    let user = |facts: &'a Facts| {
        let named = facts.templates().filter(|(id, _)| *id == template);
        let parts = named.map(|(_, part)| part).collect();
        TemplateUser { facts, parts }
    };
    let users = view
        .referrers(template)
        .chain(selecting.into_iter().flatten())
        .filter(is_active);
    users.map(user).collect()
}

fn is_selected(template: &Facts, pool: &Facts) -> bool {
    let selector = pool.machine_group().and_then(|it| it.selector.as_ref());
    selector
        .zip(pool.kind.effects.selects.as_ref())
        .is_some_and(|(selector, of)| {
            (&of.group, &of.kind) == (&template.id.kind.group, &template.id.kind.kind)
                && requirements::selects(selector, template)
        })
}

/// The members of every cluster of `class` for which `reach` gives fields. It is asked about each
/// entry of a topology, and with `None` about the control plane.
fn through_class<'a>(
    change: &Change,
    class: &Facts,
    view: &View<'a>,
    reach: impl Fn(Option<&TopologyEntry>) -> Option<Vec<&'a FieldChange>>,
) -> Vec<AffectedGroup<'a>> {
    let mut groups = Vec::new();
    for cluster in followers(change, class, view) {
        let named = |pool: &'a Facts| {
            Some((
                (&pool.id.kind.kind, pool.machine_group()?.entry.as_ref()?),
                pool,
            ))
        };
        let pools: foldhash::HashMap<_, _> = view
            .pools_of(cluster)
            .into_iter()
            .filter_map(named)
            .collect();
        let entries = cluster
            .machine_group()
            .into_iter()
            .flat_map(|group| &group.entries);
        let workers = entries.map(|entry| {
            let pool = pools.get(&(&entry.part.pool, &entry.part.name));
            (pool.copied(), Some(entry))
        });
        for (member, entry) in [(view.control_plane_of(cluster), None)]
            .into_iter()
            .chain(workers)
        {
            groups.extend(reach(entry).map(|fields| {
                let mut group = AffectedGroup::new(
                    member.unwrap_or(cluster),
                    Some(cluster),
                    Route::Class,
                    fields,
                );
                if group.fields.iter().any(|field| field.rolls()) {
                    group.mark_rolled(Some(
                        "its cluster has no topology that can be computed".into(),
                    ));
                }
                group
            }));
        }
    }
    groups
}

/// The clusters of a class that an edit of it matters to.
pub fn followers<'a>(change: &Change, class: &Facts, view: &View<'a>) -> Vec<&'a Facts> {
    let follows = |cluster: &&Facts| {
        cluster.link(&Relation::Class) == Some(&class.id) && !is_leaving(change, cluster, view)
    };
    view.referrers(&class.id).filter(follows).collect()
}

/// A cluster that is being deleted minds nothing, and one that is paused for a move no deletion.
fn is_leaving(change: &Change, cluster: &Facts, view: &View) -> bool {
    let paused = (cluster.machine_group()).is_some_and(|group| group.is_paused(view.now));
    cluster.marked.deleting || change.operation == Operation::Delete && paused
}
