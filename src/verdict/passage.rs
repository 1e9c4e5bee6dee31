//! What always gets through: in silence, or with a warning in place of a denial.

use std::cmp::Ordering;

use super::{Case, Target, Waiver};
use crate::change::{Change, Meaning, Operation};
use crate::facts::{Facts, Version};
use crate::fleet::{Activity, State, View};
use crate::profile::Role;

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
    let moving = cluster.is_some_and(|cluster| is_paused(cluster, view));
    let by_operation = match change.operation {
        Operation::Create => object.role() != Role::Pool || object.marked.restored || moving,
        Operation::Update => false,
        Operation::Scale => {
            by_service_account && object.group().is_some_and(|group| group.autoscaled)
        }
        Operation::Delete => {
            !matches!(object.role(), Role::Template | Role::Class) || object.marked.moved || moving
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
        .group()
        .is_some_and(|group| group.is_paused(view.now))
}

impl Case<'_> {
    /// Whether `cluster` no longer minds this edit of its class or template: it is being deleted,
    /// or this is a deletion and it is paused for a move.
    pub fn is_leaving(&self, cluster: &Facts) -> bool {
        cluster.marked.deleting
            || self.change.operation == Operation::Delete && is_paused(cluster, &self.view)
    }
}

pub fn waiver(case: &Case, target: &Target) -> Option<Waiver> {
    let new = target.new_version.as_ref()?;
    if is_rollback(case, target, new) {
        return Some(Waiver::Rollback);
    }
    // A person can wait between two steps. A GitOps controller cannot: it applies all or gives up.
    let raises = case.change.user.service_account().is_some()
        && target
            .asked
            .as_ref()
            .is_none_or(|old| new.partial_cmp(old).is_none_or(Ordering::is_gt));
    let in_step = || {
        if target.is_pool() {
            leads_control_plane(case, &target.state, new)
        } else {
            follows_pools(case, new)
        }
    };
    (raises && in_step()).then_some(Waiver::OneCommit)
}

/// The version, with its templates, goes back to what still runs, and nothing else changes.
fn is_rollback(case: &Case, target: &Target, new: &Version) -> bool {
    let (state, Some(asked)) = (case.runner(target), &target.asked) else {
        return false;
    };
    let nothing_else = case.change.fields.iter().all(|field| {
        !field.is_judged() || field.meaning == Meaning::Version || field.names_template
    });
    let goes_back = state.activity.is_between_versions()
        && new.partial_cmp(asked).is_none_or(Ordering::is_lt)
        && state.runs_version(new);
    // A control plane that has run the new version may have migrated its data.
    let still_safe = target.is_pool() || !state.runs_version(asked);
    target.state.facts.kind.allows.rollback && nothing_else && goes_back && still_safe
}

fn leads_control_plane(case: &Case, pool: &State, new: &Version) -> bool {
    let Some((control_plane, ceiling)) = case
        .control_plane()
        .and_then(|state| Some((state, state.to.as_ref()?)))
    else {
        return false;
    };
    // Behind an upgrading control plane, a pool that an earlier commit raised has not begun.
    let not_begun = !pool.is_under_way() || !pool.moved;
    match control_plane.activity {
        Activity::Upgrading => not_begun && ceiling.is_met_by(new),
        // The commit that fixes a stalled control plane raises its pools once more.
        Activity::Stalled => {
            not_begun && (ceiling.is_met_by(new) || new.is_later_patch_of(ceiling))
        }
        _ => !pool.is_under_way() && matches!(new.minors_ahead_of(ceiling), Some(0 | 1)),
    }
}

fn follows_pools(case: &Case, new: &Version) -> bool {
    let Some(cluster) = &case.cluster else {
        return false;
    };
    let asks_for_it = |pool: &State| pool.to.as_ref().is_some_and(|to| new.is_met_by(to));
    !cluster.control_plane.activity.is_mid_upgrade()
        && cluster.pools.iter().any(asks_for_it)
        && cluster
            .pools
            .iter()
            .filter(|pool| pool.activity.is_mid_upgrade())
            .all(asks_for_it)
}
