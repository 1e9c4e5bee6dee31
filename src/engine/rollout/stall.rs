//! Whether an upgrade still moves. Once it does not, it has to be open to its fix.

use std::borrow::Cow;

use jiff::{SignedDuration, Timestamp};

use super::{Activity, Rollout};
use crate::engine::facts::{Facts, MachineGroup};
use crate::engine::fleet::View;
use crate::engine::model::text::duration;
use crate::engine::profile::Role;

/// How long the first new machine may be without a Node before a fix is let through.
const FIRST_NODE: SignedDuration = SignedDuration::from_mins(15);
/// What each finished node is taken to have cost, where nothing says when it finished.
const UNTIMED_NODE: SignedDuration = SignedDuration::from_mins(20);
/// So that a large pool, too, stalls within the day.
const MOST_UNTIMED_NODES: u32 = 36;

impl<'a> View<'a> {
    /// Gives an upgrade its start, from the best that there is, and its latest step.
    pub(super) fn set_clock(&self, state: &mut Rollout, group: &MachineGroup) {
        // Each of these comes no earlier than the start. Unreadiness may, so it is the last resort.
        let first_sign = || {
            let asked = earliest(
                self.asked_at(state.half.unwrap_or(state.facts)),
                self.first_new_set(state),
            );
            earliest(asked.or(group.unready_since), state.progress.started)
        };
        let started = group.since.or_else(first_sign);
        let latest = started.map(|started| match state.facts.kind.local {
            true => self.last_local_step(started),
            false => started.max(state.progress.latest.unwrap_or(started)),
        });
        (state.progress.started, state.progress.latest) = (started, latest);
    }

    /// A review and a fresh read come without `managedFields`, so the fleet's copy is asked too.
    pub(super) fn asked_at(&self, facts: &Facts) -> Option<Timestamp> {
        let group = facts.machine_group()?;
        group.asked_at.or_else(|| {
            let cached = self.fleet.get(&facts.id)?.machine_group()?;
            let asks_the_same = cached.asked == group.asked && cached.digest == group.digest;
            cached.asked_at.filter(|_| asks_the_same)
        })
    }

    /// When a pool's set of new machines was made. Unlike a dead machine, it is not remade.
    fn first_new_set(&self, state: &Rollout) -> Option<Timestamp> {
        let to = state.to.as_ref()?;
        let sets = self.referrers(&state.facts.id);
        let newest = sets
            .filter(|set| set.role() == Role::Pool && !set.marked.foreign)
            .max_by_key(|set| set.created)?;
        let is_new = to.is_met_by(newest.machine_group()?.asked.as_ref()?);
        newest.created.filter(|_| is_new)
    }

    /// Tells an upgrade that moves from one that has stalled, or has failed to get going.
    pub(super) fn judge_pace(
        &self,
        state: &mut Rollout<'a>,
        group: &'a MachineGroup,
        control_plane: Option<&Rollout>,
    ) {
        // No worker is replaced before the control plane is done, so the workers stall when it does.
        let ahead =
            control_plane.filter(|ahead| ahead.is_under_way() && !state.target_on_any_machine);
        let turn = control_plane.and_then(Rollout::handed_over);
        let overdue = || match ahead {
            Some(ahead) => (ahead.activity == Activity::Stalled)
                .then(|| "its control plane has stalled".into()),
            None => {
                let latest = state.progress.latest?;
                let turn = turn.filter(|_| !state.target_on_any_machine);
                self.why_no_progress(state, latest.max(turn.unwrap_or(latest)))
            }
        };
        let failed = || {
            let mut new = new_machines(state);
            let failed = new.find(|facts| facts.machine().is_some_and(|machine| machine.failed))?;
            Some(format!("{} {} has failed", failed.id.kind.kind, failed.id.name).into())
        };
        let failure = group.failure.as_deref().map(Cow::Borrowed);
        let cause = (failure.or_else(failed))
            .or_else(|| wrong_kubelet(state, group))
            .or_else(overdue);
        state.false_start = match ahead {
            Some(ahead) => ahead.false_start,
            None => self.is_false_start(state, turn),
        };
        if cause.is_some() {
            (state.activity, state.cause) = (Activity::Stalled, cause);
        }
    }

    /// Whether too long has passed since `latest`, allowing for finished nodes that show no time.
    pub(super) fn why_no_progress(
        &self,
        state: &Rollout,
        latest: Timestamp,
    ) -> Option<Cow<'a, str>> {
        self.why_overdue(state.facts, latest.checked_add(untimed_work(state)).ok()?)
    }

    pub(super) fn why_overdue(&self, facts: &Facts, latest: Timestamp) -> Option<Cow<'a, str>> {
        let own = self.versioned_half(facts).unwrap_or(facts).machine_group();
        let own = own.and_then(|group| group.stalled_after);
        let by_policy = self.settings_for(facts).stalled_after;
        let limit = by_policy.max(own.unwrap_or_default());
        (self.now.duration_since(latest) >= limit)
            .then(|| format!("no progress for over {}", duration(limit)).into())
    }

    fn is_false_start(&self, state: &Rollout, turn: Option<Timestamp>) -> bool {
        let has_joined = |facts: &Facts| facts.machine().is_some_and(|machine| machine.has_node);
        let Some(first) = new_machines(state).filter_map(|facts| facts.created).min() else {
            return false;
        };
        let age = |time| self.now.duration_since(time);
        // A health check remakes a dead machine before it is that old, so the start counts too.
        let start = state.progress.started.max(turn);
        !new_machines(state).any(has_joined)
            && (age(first) >= FIRST_NODE || start.is_some_and(|start| age(start) >= FIRST_NODE * 2))
    }
}

/// Every machine was made for the new version and the platform is done, so a kubelet that is still
/// old came with the image. No wait will change it.
fn wrong_kubelet(state: &Rollout, group: &MachineGroup) -> Option<Cow<'static, str>> {
    let (from, to) = (state.from.as_ref()?, state.to.as_ref()?);
    let is_finished = |facts: &&Facts| {
        let machine = facts.machine().filter(|_| !facts.marked.foreign);
        machine.is_some_and(|machine| machine.has_node && !machine.updating)
    };
    let finished = new_machines(state).filter(is_finished).count();
    let reports_done = !group.rolling
        && !group.upgrading
        && (group.running.as_ref()).is_none_or(|running| to.is_met_by(running));
    (reports_done && finished > 0 && finished == state.machines.len())
        .then(|| format!("its machines were made for {to}, but their image runs {from}").into())
}

fn earliest(one: Option<Timestamp>, other: Option<Timestamp>) -> Option<Timestamp> {
    one.into_iter().chain(other).min()
}

fn new_machines<'a>(state: &Rollout<'a>) -> impl Iterator<Item = &'a Facts> {
    state.machines.iter().copied().filter(|facts| {
        let asked = facts.machine().and_then(|machine| machine.asked.as_ref());
        let both = state.to.as_ref().zip(asked);
        both.is_some_and(|(to, asked)| to.is_met_by(asked))
    })
}

/// The time that is allowed for nodes which are counted as done, but by no machine that has a clock.
fn untimed_work(state: &Rollout) -> SignedDuration {
    let progress = &state.progress;
    let untimed = progress
        .done
        .filter(|_| progress.latest == progress.started);
    let nodes = untimed.map_or(0, |(done, _)| done.min(MOST_UNTIMED_NODES));
    UNTIMED_NODE * i32::try_from(nodes).unwrap_or(0)
}
