//! The edits of a topology or a class that Cluster API refuses by rules of its own.

use super::RULE;
use crate::engine::change::{Change, FieldChange, Meaning, Operation};
use crate::engine::facts::{Facts, Relation};
use crate::engine::findings::{Finding, activity};
use crate::engine::plan::EditKind;
use crate::engine::profile::Role;
use crate::engine::rules::EditContext;
use crate::engine::topology::TopologyInput;

/// Whether Cluster API might refuse it. This is quick, and renders nothing.
pub fn is_checked(change: &Change) -> bool {
    let Some((old, new)) = change.before.as_ref().zip(change.after.as_ref()) else {
        return false;
    };
    let kinds = |class: &Facts| Vec::from_iter(class.templates().map(|(id, _)| id.kind.clone()));
    change.edits_topology_input()
        && (kinds(old) != kinds(new)
            || old.link(&Relation::Class) != new.link(&Relation::Class)
            || (change.fields.iter()).any(|field| field.meaning == Meaning::Version))
}

pub(super) fn refusal(edit: &EditContext) -> Option<Finding> {
    if edit.change.operation != Operation::Update || !is_checked(edit.change) {
        return None;
    }
    other_kind(edit).or_else(|| version(edit))
}

fn other_kind(edit: &EditContext) -> Option<Finding> {
    let [old, new] = [edit.object, edit.after()].map(|facts| match facts.role() {
        Role::Class => Some(facts),
        _ => edit.view.get(facts.link(&Relation::Class)?),
    });
    let (old, new) = (old?.topology_input.as_ref()?, new?.topology_input.as_ref()?);
    let (owner, [before, after]) = Some(old)
        .filter(|old| *old != new)?
        .incompatible_template(new)?;
    let situation = format!(
        "{} cannot give {owner} another kind of template: {}.{} -> {}.{}",
        edit.object.id, before.kind, before.group, after.kind, after.group
    );
    let rolling: Vec<_> = (edit.change.fields.iter())
        .filter(|field| field.rolls())
        .collect();
    let finding = Finding::new(&RULE, situation).changed(&rolling).detail(
        "To change it",
        "add a worker class of another name and move the pools to it, or else create a new cluster",
    );
    Some(finding)
}

fn version(edit: &EditContext) -> Option<Finding> {
    let [old, new] = [edit.object, edit.after()].map(|facts| facts.machine_group()?.asked.as_ref());
    let (old, new) = (old?, new?);
    if old == new || edit.after().topology_input.as_ref()?.skips_version_check() {
        return None;
    }
    let id = &edit.object.id;
    let finding = if new.ignoring_build() < old.ignoring_build() {
        let situation =
            format!("Cluster API does not let the version of {id} go down from {old} to {new}");
        Finding::new(&RULE, situation).detail("To keep it", format!("ask for {old} or later"))
    } else {
        // An upgrade that moves will end, so `cluster-upgrading` speaks for it. The releases that
        // serve only v1beta1 take a patch at any time.
        let is_interrupt =
            (edit.plan.entries.iter()).any(|entry| entry.kind == EditKind::Interrupt);
        let is_old_api = edit.after().api_version().ends_with("v1beta1");
        if is_interrupt || is_old_api && new.minors_ahead_of(old) == Some(0) {
            return None;
        }
        let cluster = edit.view.cluster(edit.object);
        let behind = cluster.members().find(|member| {
            let is_in_topology = member.facts.role() == Role::ControlPlane
                || cluster.entry_of(member.facts).is_some();
            is_in_topology && member.activity.is_between_versions()
        })?;
        let situation = format!(
            "Cluster API takes no new version for {id} while {}",
            activity::situation(behind)
        );
        Finding::new(&RULE, situation).detail("First", format!("let it get to {old}"))
    };
    let is_version = |field: &&FieldChange| field.meaning == Meaning::Version;
    let versions: Vec<_> = edit.change.fields.iter().filter(is_version).collect();
    let annotation = TopologyInput::SKIP_VERSION_CHECK;
    Some(finding.changed(&versions).detail(
        "To change it",
        format!("set the annotation {annotation} in the same edit, and remove it afterwards"),
    ))
}
