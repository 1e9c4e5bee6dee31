//! The rollouts that an edit lets go, by lifting a pause, a deferral, a hook or `OnDelete`.

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};

use super::{Effect, GroupEdit, Resume, Schedule, deletion, schedule};
use crate::engine::change::{Change, Meaning};
use crate::engine::facts::Facts;
use crate::engine::fleet::View;
use crate::engine::model::ObjectId;
use crate::engine::profile::Role;
use crate::engine::rollout::{Activity, Rollout};

/// Velero's label stays on an object for good, so it marks a restore only while the object is new.
const TIME_TO_RESTORE: SignedDuration = SignedDuration::from_hours(7 * 24);

/// `unwritten` has the members that a paused topology has yet to change, with the causes.
pub fn edits<'a>(
    change: &'a Change,
    object: &'a Facts,
    unwritten: &HashMap<&ObjectId, Vec<String>>,
    view: &View<'a>,
) -> Vec<GroupEdit<'a>> {
    let Some(after) = change.after.as_ref().filter(|_| change.may_resume()) else {
        return Vec::new();
    };
    let mut edited = [after];
    let mut later = view.with_fresh(&mut edited);
    // A pause that is cut short lets its rollout go when it ends.
    let [old_end, new_end] = [object, after].map(|facts| facts.machine_group()?.paused_until);
    let postponed_to = new_end.filter(|end| view.now < *end && new_end < old_end);
    later.now = postponed_to.unwrap_or(view.now);
    let mut resumed: Vec<_> = (states(object, view).into_iter().zip(states(after, &later)))
        .filter(|(old, new)| old.facts.id == new.facts.id && is_stopped(old) && !is_stopped(new))
        .collect();
    resumed.retain(|(old, _)| old.activity != Activity::Provisioning);
    // The rest of a rollout that has begun is never held up, and nor is the last step of a restore.
    let has_begun = resumed
        .iter()
        .any(|(old, _)| old.is_busy() && has_moved(old, view));
    let is_restore = object.role() == Role::Cluster
        && is_being_restored(object, view.now)
        && object.is_paused(view.now);

    let repairs = || (change.fields.iter()).filter(|field| field.meaning == Meaning::Repair);
    let edit = |(old, new): (Rollout<'a>, Rollout)| {
        let facts = if old.facts.id == after.id {
            after
        } else {
            old.facts
        };
        let mut edit = GroupEdit::new(facts, view.cluster_of(old.facts));
        edit.fields = repairs().collect();
        let is_upgrade = new.activity.is_mid_upgrade();
        let sets_differ = sets_differ(old.facts, view);
        let unwritten = unwritten.get(&old.facts.id).filter(|_| !new.is_busy());
        let is_edited = new.is_busy() || sets_differ == Some(true) || unwritten.is_some();
        let due = match is_edited {
            true => None,
            false => schedule::spared_when_due(&edit, view),
        };
        let is_proven = is_edited || due.is_some();
        // A profile that counts the finished machines shows a pending change even in a pause.
        if !is_proven && (sets_differ == Some(false) || facts.machine_group()?.done.is_some()) {
            return None;
        }
        let is_pending =
            unwritten.is_some() || due == Some(0) || is_edited && !has_moved(&old, view);
        // Where machines are marked as outdated, only those are replaced.
        let outdated = new.progress.done.filter(|_| is_marked(&new));
        let up_to_date = (outdated.zip(edit.count_machines(view)))
            .map(|((done, total), machines)| machines.saturating_sub(total - done));
        let counted = (facts.machine_group()?.done.filter(|_| unwritten.is_none()))
            .max(is_upgrade.then(|| edit.machines_at(new.to.as_ref(), view)));
        let done = due.or(counted).or(up_to_date).or(is_pending.then_some(0));
        edit.causes = vec![match new.to.as_ref().filter(|_| is_upgrade) {
            Some(to) => format!("its upgrade to {to} goes on"),
            None if due.is_some() => "the time for its rollout has come".to_owned(),
            None if is_proven => "its rollout goes on".to_owned(),
            None => "it is resumed".to_owned(),
        }];
        if let Some(causes) = unwritten {
            edit.causes.clone_from(causes);
        }
        edit.mark_rolled(match done {
            _ if !is_proven => Some("it may have been edited in the meantime".to_owned()),
            None => Some("some of them may be done already".to_owned()),
            Some(_) => None,
        });
        edit.spared = done.unwrap_or(0);
        edit.resume = Some(match is_pending && !has_begun && !is_restore {
            true => Resume::Pending,
            false if postponed_to.is_some() => return None,
            false => Resume::GoesOn,
        });
        edit.schedule = postponed_to.map(|time| Schedule {
            time,
            is_alone: true,
        });
        Some(edit)
    };
    let is_free = has_begun || is_restore || postponed_to.is_some();
    let pools = (resumed.iter()).filter(|_| !is_free && object.role() == Role::Cluster);
    let dropped = deletion::of_dropped(object, after, pools.map(|(old, _)| old.facts), view);
    resumed.retain(|(old, _)| dropped.iter().all(|gone| gone.facts.id != old.facts.id));
    let dropped = dropped.into_iter().map(|gone| GroupEdit {
        resume: Some(Resume::Pending),
        fields: repairs().collect(),
        ..gone
    });
    resumed
        .into_iter()
        .filter_map(edit)
        .chain(dropped)
        .collect()
}

pub fn is_being_restored(facts: &Facts, now: Timestamp) -> bool {
    let is_new = |created| now.duration_since(created) < TIME_TO_RESTORE;
    facts.marked.restored && facts.created.is_none_or(is_new)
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
    let none_done = (state.facts.machine_group()).is_some_and(|group| group.done == Some(0))
        || is_marked(state) && state.progress.done.is_some_and(|(done, _)| done == 0);
    !none_done && sets_differ(state.facts, view) != Some(true)
}

/// Whether its platform has marked the machines that a rollout at the same version is to replace.
fn is_marked(state: &Rollout) -> bool {
    let mut machines = state.machines.iter().filter_map(|facts| facts.machine());
    state.activity == Activity::Rolling && machines.any(|machine| machine.outdated)
}

/// A pool with no version of its own shows a pending change even while it is stopped. So an edit
/// takes none of its machines now, and they are counted when it is resumed.
pub fn postpone(edit: &mut GroupEdit, change: &Change, view: &View) {
    let after = change
        .after
        .as_ref()
        .filter(|after| after.id == edit.facts.id);
    let group = after.unwrap_or(edit.facts).machine_group();
    let is_stopped =
        group.is_some_and(|group| group.is_paused(view.now) || group.waiting_reason.is_some());
    let has_no_version = edit.is_pool() && edit.facts.kind.version.asked.is_empty();
    if is_stopped && has_no_version && edit.effect < Some(Effect::Delete) {
        (edit.effect, edit.uncertain_because) = (None, None);
    }
}

/// Whether all of a pool's sets that have machines name other templates than it does. `None` if it
/// has no such set, or they are mixed.
fn sets_differ(pool: &Facts, view: &View) -> Option<bool> {
    let has_machines = |set: &&Facts| {
        // HyperShift's NodePool names no template, so its sets prove nothing.
        let is_own = set.role() == Role::Pool && !set.marked.foreign;
        let group = set.machine_group().filter(|_| is_own);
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
