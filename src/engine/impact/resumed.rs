//! The rollouts that an edit lets go on, by lifting a pause, a deferral or `OnDelete`.
//!
//! They were judged when they were asked for, so only the plan lists them.

use super::{AffectedGroup, Route};
use crate::engine::change::{Change, Operation};
use crate::engine::facts::Facts;
use crate::engine::fleet::View;
use crate::engine::rollout::{Activity, Rollout};

pub fn groups<'a>(
    change: &'a Change,
    object: &'a Facts,
    view: &View<'a>,
) -> Vec<AffectedGroup<'a>> {
    let is_edit = change.operation == Operation::Update;
    let Some(after) = change.after.as_ref().filter(|_| is_edit) else {
        return Vec::new();
    };
    let before = members(object, view);
    if !before.iter().any(is_held) {
        return Vec::new();
    }
    let mut edited = [after];
    let later = view.with_fresh(&mut edited);
    let states = before.into_iter().zip(members(after, &later));
    let resumed = |(old, new): (Rollout<'a>, Rollout)| {
        if old.facts.id != new.facts.id || !is_held(&old) || !new.is_busy() || is_held(&new) {
            return None;
        }
        let facts = if old.facts.id == after.id {
            after
        } else {
            old.facts
        };
        let mut group =
            AffectedGroup::new(facts, view.cluster_of(facts), Route::Direct, Vec::new());
        let is_upgrade = new.activity.is_mid_upgrade();
        group.causes = vec![match new.to.as_ref().filter(|_| is_upgrade) {
            Some(to) => format!("its upgrade to {to} goes on"),
            None => "its rollout goes on".to_owned(),
        }];
        let at_version = is_upgrade.then(|| group.machines_at(new.to.as_ref(), view));
        let done = facts.machine_group()?.done.max(at_version);
        group.mark_rolled(
            done.is_none()
                .then(|| "some of them may be done already".to_owned()),
        );
        group.spared = done.unwrap_or(0);
        Some(group)
    };
    states.filter_map(resumed).collect()
}

/// The control plane and the pools of the cluster of `facts`. One may be waiting behind another.
fn members<'a>(facts: &'a Facts, view: &View<'a>) -> Vec<Rollout<'a>> {
    match view
        .cluster_of(facts)
        .filter(|_| facts.machine_group().is_some())
    {
        Some(cluster) => view
            .cluster_around(cluster, facts)
            .members()
            .cloned()
            .collect(),
        None => Vec::from_iter(facts.machine_group().map(|_| view.state(facts))),
    }
}

fn is_held(state: &Rollout) -> bool {
    let is_parked = state
        .facts
        .machine_group()
        .is_some_and(|it| it.waiting_reason.is_some());
    let is_stopped = state.paused || is_parked && state.activity == Activity::Rolling;
    state.activity == Activity::Waiting || is_stopped && state.is_busy()
}
