//! What always gets through: in silence, or with a warning in place of a denial.

use std::cmp::Ordering;

use super::gitops;
use crate::engine::change::{Change, Meaning, Operation};
use crate::engine::facts::Facts;
use crate::engine::findings::Waiver;
use crate::engine::fleet::View;
use crate::engine::model::Version;
use crate::engine::profile::Role;
use crate::engine::rules::{EditContext, EditedGroup};

/// Whether no rule is asked at all. `object` is the stored one, or the new one of a creation.
pub fn is_free(change: &Change, object: &Facts, view: &View) -> bool {
    let cluster = view.cluster_of(object);
    let ending = object.marked.deleting || cluster.is_some_and(|cluster| cluster.marked.deleting);
    let by_service_account = change.user.service_account().is_some();
    let probe = change.dry_run
        && change
            .after
            .as_ref()
            .is_some_and(|after| after.marked.probe);
    // `clusterctl move` pauses a cluster, creates it elsewhere and deletes it here.
    let is_cluster_paused = cluster.is_some_and(|cluster| is_paused(cluster, view));
    // A provider may mark the pool in the same write as it copies the count.
    let is_external = (change.after.as_ref().unwrap_or(object).marked).scaled_externally;
    let by_operation = match change.operation {
        Operation::Create => {
            object.role() != Role::Pool && !object.kind.effects.selected
                || object.marked.restored
                || is_cluster_paused
        }
        Operation::Update => {
            let mut judged = change.fields.iter().filter(|field| field.is_judged());
            by_service_account && is_external && judged.all(|it| it.meaning == Meaning::Scale)
        }
        Operation::Scale => {
            by_service_account
                && (is_external || object.machine_group().is_some_and(|it| it.autoscaled))
        }
        Operation::Delete => {
            !matches!(object.role(), Role::Template | Role::Class)
                || object.marked.moved
                || is_cluster_paused
        }
    };
    object.marked.foreign
        || object.role() == Role::Evidence
        || ending
        || probe
        || by_service_account && object.marked.generated
        || by_operation
}

fn is_paused(cluster: &Facts, view: &View) -> bool {
    cluster
        .machine_group()
        .is_some_and(|group| group.is_paused(view.now))
}

pub fn waiver(edit: &EditContext, target: &EditedGroup) -> Option<Waiver> {
    // A pool that is edited through its topology has no version of its own to put back or raise.
    if target.state.facts.id != edit.view.owning_group(edit.object).id {
        return None;
    }
    if target
        .new_version
        .as_ref()
        .is_some_and(|new| is_rollback(edit, target, new))
    {
        return Some(Waiver::Rollback);
    }
    // A person can wait between two steps. A GitOps controller cannot: it applies all or gives up.
    let is_gitops = edit.change.user.service_account().is_some();
    (is_gitops && gitops::is_step(edit, target)).then_some(Waiver::OneCommit)
}

/// The version, with its templates, goes back to what still runs, and nothing else changes.
fn is_rollback(edit: &EditContext, target: &EditedGroup, new: &Version) -> bool {
    let (state, Some(asked)) = (edit.version_runner(target), &target.asked) else {
        return false;
    };
    // The commit that raised a control plane often set its image or config too, and so does the
    // revert. Where those would pass alone as a cure, they may come along.
    let may_reconfigure = !target.is_pool() && state.accepts_cure();
    let nothing_else = edit.change.fields.iter().all(|field| {
        !field.is_judged()
            || field.meaning == Meaning::Version
            || field.names_template
            || field.meaning == Meaning::Rollout && may_reconfigure
    });
    let goes_back = state.activity.is_between_versions()
        && new.partial_cmp(asked).is_none_or(Ordering::is_lt)
        && state.runs_version(new);
    // A control plane that has run the new version may have migrated its data, unless its platform
    // lets one patch take another's place.
    let allows = &target.state.platform().allows;
    let swaps_patch = allows.retarget && new.minors_ahead_of(asked) == Some(0);
    let still_safe = target.is_pool() || !state.runs_version(asked) || swaps_patch;
    nothing_else && allows.rollback && goes_back && still_safe && !names_new_template(edit, new)
}

/// Whether a pool is given a template that it never had at `version`, as by an edit of an outdated
/// copy. Only its sets can show that.
fn names_new_template(edit: &EditContext, version: &Version) -> bool {
    let sets = edit.view.sets_at(edit.object, Some(version));
    let had = |wanted| {
        let earlier = sets.iter().copied().chain([edit.object]);
        earlier.flat_map(Facts::templates).any(|it| it == wanted)
    };
    let mut named = edit.change.after.iter().flat_map(Facts::templates);
    !sets.is_empty() && !named.all(had)
}
