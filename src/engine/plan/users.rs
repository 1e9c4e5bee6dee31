//! What an edit of a class or a template asks of the groups that use it, short of rendering.

use super::selection::is_selected;
use super::topology::members_of;
use super::{GroupEdit, Template};
use crate::engine::change::{Change, Meaning, Operation};
use crate::engine::facts::{Facts, PartName, Relation, TopologyEntry};
use crate::engine::fleet::View;
use crate::engine::profile::Role;

/// Something that names or selects a template.
pub struct TemplateUser<'a> {
    pub facts: &'a Facts,
    /// The worker classes that a class names it for; `None` stands for the control plane.
    pub parts: Vec<Option<&'a PartName>>,
}

pub fn of_template<'a>(
    change: &Change,
    template: &Facts,
    view: &View<'a>,
) -> Vec<TemplateUser<'a>> {
    // Kinds that pools select live where there is one cluster, so the scan is short.
    let after = change.after.as_ref().unwrap_or(template);
    let selects =
        |pool: &Facts| is_selected(template, pool, view) || is_selected(after, pool, view);
    let selecting = (template.kind.effects.selected).then(|| view.sorted(selects));
    let template = &template.id;
    let is_active = |facts: &&Facts| {
        let pool = view.owning_group(facts);
        // A deployment's set is no user of its own once it is empty, or while both name the template.
        let is_superfluous = pool.id != facts.id
            && ((facts.machine_group()).is_some_and(|set| set.replicas == Some(0))
                || pool.templates().any(|(id, _)| id == template));
        let cluster = view.cluster_of(facts);
        let is_leaving = cluster.is_some_and(|cluster| is_leaving(change, cluster, view));
        !facts.marked.deleting && !is_superfluous && !is_leaving
    };
    let user = |facts: &'a Facts| {
        let named = facts.templates().filter(|(id, _)| *id == template);
        let parts = named.map(|(_, part)| part).collect();
        TemplateUser { facts, parts }
    };
    let users = view
        .referrers(template)
        .chain(selecting.into_iter().flatten());
    users.filter(is_active).map(user).collect()
}

pub fn template_edits<'a>(
    change: &'a Change,
    template: &Facts,
    users: &[TemplateUser<'a>],
    view: &View<'a>,
) -> Vec<GroupEdit<'a>> {
    let is_deletion = change.operation == Operation::Delete;
    let after = change.after.as_ref().unwrap_or(template);
    let mut edits = Vec::new();
    for TemplateUser { facts, parts } in users {
        if facts.role() == Role::Class {
            let is_made_from_it = |entry: Option<&TopologyEntry>| match entry {
                Some(entry) => parts.iter().flatten().any(|part| entry.is_of(part)),
                None => parts.contains(&None),
            };
            let members = class_members(change, facts, view, |entry| {
                is_deletion && is_made_from_it(entry)
            });
            edits.extend(members.into_iter().map(|edit| GroupEdit {
                template: Template::Deleted,
                ..edit
            }));
            continue;
        }
        // An outgoing set makes no more machines.
        if view.owning_group(facts).id != facts.id {
            continue;
        }
        let mut fields = change.template_edits();
        if is_selected(template, facts, view) == is_selected(after, facts, view) {
            fields.retain(|field| !field.picks_pools());
        }
        let mut edit = GroupEdit::new(facts, view.cluster_of(facts));
        let entries = facts
            .machine_group()
            .into_iter()
            .flat_map(|group| &group.entries);
        edit.inline_pools = entries
            .filter(|entry| parts.contains(&Some(&entry.part)))
            .collect();
        let is_followed = template.kind.effects.followed;
        match change.operation {
            Operation::Delete if !parts.is_empty() && is_followed => {
                edit.template = Template::DeletedWhileRead
            }
            Operation::Delete if !parts.is_empty() => edit.template = Template::Deleted,
            _ if change.is_inert => {}
            Operation::Create | Operation::Delete if is_selected(template, facts, view) => {
                edit.template = Template::Changed;
                edit.mark_rolled(None);
            }
            _ if is_followed => edit = edit.with_fields(fields, view),
            _ if fields.is_empty() => {}
            _ => {
                (edit.template, edit.fields) = (Template::Changed, fields);
                if template.marked.generated {
                    edit.mark_rolled(Some(
                        "its topology may undo the edit with a new copy".into(),
                    ));
                }
            }
        }
        if let Some(reason) = &template.kind.effects.uncertain_because
            && edit.effect.is_some()
        {
            edit.mark_rolled(Some(reason.to_string()));
        }
        if change.fields.iter().any(|field| field.stops.is_some()) {
            edit.effect = None;
        }
        edits.extend((edit.template != Template::Same).then_some(edit));
    }
    edits
}

/// A class's deletion, and the fields that rendering cannot account for.
pub fn class_edits<'a>(change: &'a Change, class: &Facts, view: &View<'a>) -> Vec<GroupEdit<'a>> {
    let is_deletion = change.operation == Operation::Delete;
    let edit = |mut edit: GroupEdit<'a>| {
        let is_rendered = edit
            .cluster
            .is_some_and(|cluster| cluster.topology_input.is_some());
        let fields = change.fields.iter().filter(|field| match field.meaning {
            Meaning::Rollout => !is_rendered,
            meaning => meaning == Meaning::Unknown,
        });
        edit = edit.with_fields(fields, view);
        if is_deletion {
            edit.template = Template::Deleted;
        } else if edit.template == Template::Changed {
            edit.mark_rolled(Some(
                "its cluster has no topology that can be computed".into(),
            ));
        }
        (edit.template != Template::Same).then_some(edit)
    };
    let members = class_members(change, class, view, |_| true);
    members.into_iter().filter_map(edit).collect()
}

/// The members of the clusters of `class` that `wanted` accepts. It is asked about each entry of a
/// topology, and with `None` about the control plane.
fn class_members<'a>(
    change: &Change,
    class: &Facts,
    view: &View<'a>,
    wanted: impl Fn(Option<&TopologyEntry>) -> bool,
) -> Vec<GroupEdit<'a>> {
    let mut edits = Vec::new();
    let has_unlisted = (change.fields.iter()).any(|field| field.meaning == Meaning::Unknown);
    for cluster in clusters_of(change, class, view) {
        let is_all_rendered = change.operation != Operation::Delete && !has_unlisted;
        if is_all_rendered && cluster.topology_input.is_some() {
            continue;
        }
        let members = members_of(cluster, cluster, view).into_iter();
        let members = members.filter(|member| member.stays && wanted(member.entry));
        edits.extend(
            members.map(|member| GroupEdit::new(member.stored.unwrap_or(cluster), Some(cluster))),
        );
    }
    edits
}

/// The clusters of a class that an edit of it applies to.
pub fn clusters_of<'a>(change: &Change, class: &Facts, view: &View<'a>) -> Vec<&'a Facts> {
    let uses_it = |cluster: &&Facts| {
        cluster.link(&Relation::Class) == Some(&class.id) && !is_leaving(change, cluster, view)
    };
    view.referrers(&class.id).filter(uses_it).collect()
}

/// Skip clusters that are being deleted. `clusterctl move` pauses a cluster and then deletes its
/// templates, so skip those deletions too.
fn is_leaving(change: &Change, cluster: &Facts, view: &View) -> bool {
    let is_paused = cluster.is_paused(view.now);
    cluster.marked.deleting || change.operation == Operation::Delete && is_paused
}
