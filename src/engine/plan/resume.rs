//! The rollouts that an edit lets go, by lifting a pause, a deferral, a hook or `OnDelete`.

use super::{GroupEdit, Resume};
use crate::engine::change::{Change, Meaning};
use crate::engine::facts::Facts;
use crate::engine::fleet::View;
use crate::engine::profile::Role;
use crate::engine::rollout::{Activity, Rollout};

pub fn edits<'a>(change: &'a Change, object: &'a Facts, view: &View<'a>) -> Vec<GroupEdit<'a>> {
    let Some(after) = change.after.as_ref().filter(|_| change.may_resume()) else {
        return Vec::new();
    };
    let mut edited = [after];
    let later = view.with_fresh(&mut edited);
    let mut resumed: Vec<_> = (states(object, view).into_iter().zip(states(after, &later)))
        .filter(|(old, new)| old.facts.id == new.facts.id && is_stopped(old) && !is_stopped(new))
        .collect();
    resumed.retain(|(old, _)| old.activity != Activity::Provisioning);
    // The rest of a rollout that has begun is never held up, and nor is the last step of a restore.
    let has_begun = resumed
        .iter()
        .any(|(old, _)| old.is_busy() && has_moved(old, view));
    let is_restore = object.role() == Role::Cluster
        && object.marked.restored
        && (object.machine_group()).is_some_and(|group| group.is_paused(view.now));

    let edit = |(old, new): (Rollout<'a>, Rollout)| {
        let facts = if old.facts.id == after.id {
            after
        } else {
            old.facts
        };
        let mut edit = GroupEdit::new(facts, view.cluster_of(old.facts));
        let repairs = change.fields.iter();
        edit.fields = repairs
            .filter(|field| field.meaning == Meaning::Repair)
            .collect();
        let is_upgrade = new.activity.is_mid_upgrade();
        let sets_differ = sets_differ(old.facts, view);
        let is_proven = new.is_busy() || sets_differ == Some(true);
        // A profile that counts the finished machines shows a pending change even in a pause.
        if !is_proven && (sets_differ == Some(false) || facts.machine_group()?.done.is_some()) {
            return None;
        }
        let is_pending = is_proven && !has_moved(&old, view);
        let done = (facts.machine_group()?.done)
            .max(is_upgrade.then(|| edit.machines_at(new.to.as_ref(), view)))
            .or(is_pending.then_some(0));
        edit.causes = vec![match new.to.as_ref().filter(|_| is_upgrade) {
            Some(to) => format!("its upgrade to {to} goes on"),
            None if is_proven => "its rollout goes on".to_owned(),
            None => "it is resumed".to_owned(),
        }];
        edit.mark_rolled(match done {
            _ if !is_proven => Some("it may have been edited in the meantime".to_owned()),
            None => Some("some of them may be done already".to_owned()),
            Some(_) => None,
        });
        edit.spared = done.unwrap_or(0);
        edit.resume = Some(match is_pending && !has_begun && !is_restore {
            true => Resume::Pending,
            false => Resume::GoesOn,
        });
        Some(edit)
    };
    resumed.into_iter().filter_map(edit).collect()
}

/// The control plane and the pools of the cluster of `facts`. One may be waiting behind another.
fn states<'a>(facts: &'a Facts, view: &View<'a>) -> Vec<Rollout<'a>> {
    match view.cluster_of(facts) {
        Some(cluster) => view
            .cluster_around(cluster, facts)
            .members()
            .cloned()
            .collect(),
        None => vec![view.state(facts)],
    }
}

/// Whether its controller leaves its machines as they are until a person acts.
fn is_stopped(state: &Rollout) -> bool {
    let waits = (state.facts.machine_group()).is_some_and(|group| group.waiting_reason.is_some());
    state.activity == Activity::Waiting || state.paused || waits && !state.activity.is_mid_upgrade()
}

/// Whether any machine has the pending change, or nothing proves that none has.
fn has_moved(state: &Rollout, view: &View) -> bool {
    if state.activity.is_between_versions() {
        return state.target_on_any_machine || state.is_unpausable();
    }
    let none_done = (state.facts.machine_group()).is_some_and(|group| group.done == Some(0));
    !none_done && sets_differ(state.facts, view) != Some(true)
}

/// Whether all of a pool's sets that have machines name other templates than it does. `None` if it
/// has no such set, or they are mixed.
fn sets_differ(pool: &Facts, view: &View) -> Option<bool> {
    let has_machines = |set: &&Facts| {
        let group = set.machine_group().filter(|_| set.role() == Role::Pool);
        group.is_some_and(|group| group.replicas.max(group.current) > Some(0))
    };
    let sets = view
        .referrers(&pool.id)
        .filter(|_| pool.role() == Role::Pool);
    let mut differ = sets
        .filter(has_machines)
        .map(|set| !set.templates().eq(pool.templates()));
    let first = differ.next()?;
    differ.all(|next| next == first).then_some(first)
}
