//! A rollout that keeps the version, such as that of a new image: how far it is, and whether it moves.

use std::borrow::Cow;

use jiff::Timestamp;

use super::{Activity, ClusterRollout, Progress, Rollout};
use crate::engine::facts::{Facts, Machine, MachineGroup};
use crate::engine::fleet::View;
use crate::engine::profile::Role;

/// Whether a rollout at the same version gets on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Motion {
    /// Its strategy or budget leaves the machines alone, so standing still is normal.
    Waiting,
    #[default]
    Moving,
    Stalled,
}

impl<'a> View<'a> {
    /// The Cluster API pools through which another operator runs `pool`. HyperShift shows some
    /// rollouts only there.
    pub(super) fn backing_pools(&self, pool: &Facts) -> impl Iterator<Item = &'a Facts> + use<'a> {
        self.referrers(&pool.id)
            .filter(|backing| backing.role() == Role::Pool && backing.marked.foreign)
    }

    pub(super) fn is_rolling(&self, state: &Rollout, group: &MachineGroup) -> bool {
        let mut backing = (self.backing_pools(state.facts)).filter_map(Facts::machine_group);
        // A MachinePool calls every machine outdated that it deletes, if only to scale down.
        let is_to_replace = |(facts, machine): (&Facts, &Machine)| {
            machine.outdated && !(facts.marked.deleting && group.replicas.is_some())
        };
        group.rolling
            || machines(state).any(is_to_replace)
            || backing.any(|backing| backing.rolling)
    }

    /// Gives a rolling group its progress, and says whether it has stalled.
    pub(super) fn time_same_version(
        &self,
        state: &mut Rollout<'a>,
        group: &'a MachineGroup,
        control_plane: Option<&Rollout>,
    ) {
        let backing = (self.backing_pools(state.facts)).filter_map(Facts::machine_group);
        let marked = machines(state).filter_map(|(_, machine)| machine.outdated_since);
        let since = group
            .since
            .or_else(|| backing.filter_map(|backing| backing.since).min());
        let reported = since.into_iter().chain(marked).min();
        let started = reported.or_else(|| self.newest_set_created(state.facts));
        let last_join = machines(state)
            .filter(|(_, machine)| !machine.outdated)
            .filter_map(|(facts, machine)| join_time(facts, machine))
            .max();
        // A guessed start can be far too early, as after a return to an old MachineSet.
        let attempts = (state.machines.iter())
            .filter(|_| reported.is_none())
            .filter_map(|facts| facts.created);
        let latest = match started {
            Some(started) if group.in_place && state.facts.kind.local => {
                Some(self.last_local_step(started))
            }
            Some(started) => attempts.chain(last_join).chain([started]).max(),
            // Without a start, only a machine that is still booting shows that any time has passed.
            None => machines(state)
                .filter(|(_, machine)| !machine.has_node)
                .filter_map(|(facts, _)| facts.created)
                .max(),
        };
        state.progress = Progress {
            done: count_done(state, group, started),
            started,
            latest,
        };

        if let Some(reason) = &group.waiting_reason {
            (state.motion, state.cause) = (Motion::Waiting, Some(reason.as_str().into()));
        } else if !state.paused {
            // Cluster API makes no worker while the control plane upgrades.
            let has_its_turn = control_plane.is_none_or(|ahead| !ahead.is_under_way());
            let overdue = || {
                let turn = control_plane.and_then(Rollout::handed_over);
                let latest = latest.filter(|_| has_its_turn)?;
                self.why_no_progress(state, latest.max(turn.unwrap_or(latest)))
            };
            let failure = group.failure.as_deref().map(Cow::Borrowed);
            state.cause = failure.or_else(overdue);
            if state.cause.is_some() {
                state.motion = Motion::Stalled;
            }
        }
    }

    fn newest_set_created(&self, pool: &Facts) -> Option<Timestamp> {
        let owners = self.backing_pools(pool).chain([pool]);
        let sets = owners.flat_map(|owner| self.referrers(&owner.id));
        // An operator's own set or deployment is as old as its pool, whatever it rolls out now.
        let is_new_each_time = |set: &&Facts| {
            set.role() == Role::Pool && self.backing_pools(pool).all(|own| own.id != set.id)
        };
        sets.filter(is_new_each_time)
            .filter_map(|set| set.created)
            .max()
    }
}

impl ClusterRollout<'_> {
    /// Gives a rolling cluster the sum of its rolling members.
    pub(super) fn sum_up_same_version(&mut self) {
        let rolling = || (self.members()).filter(|member| member.activity == Activity::Rolling);
        let each = || rolling().map(|member| member.progress);
        let progress = Progress {
            done: each().filter_map(|progress| progress.done).reduce(add),
            started: each().filter_map(|progress| progress.started).min(),
            latest: each().filter_map(|progress| progress.latest).max(),
        };
        let worst = rolling().max_by_key(|member| member.motion);
        let Some((motion, cause)) = worst.map(|member| (member.motion, member.cause.clone()))
        else {
            return;
        };
        (self.whole.motion, self.whole.cause, self.whole.progress) = (motion, cause, progress);
    }
}

/// Adds two counts of nodes that are done, each with its total.
pub(super) fn add(sum: (u32, u32), next: (u32, u32)) -> (u32, u32) {
    (sum.0.saturating_add(next.0), sum.1.saturating_add(next.1))
}

fn machines<'s>(state: &'s Rollout) -> impl Iterator<Item = (&'s Facts, &'s Machine)> {
    (state.machines.iter()).filter_map(|facts| Some((*facts, facts.machine()?)))
}

fn join_time(facts: &Facts, machine: &Machine) -> Option<Timestamp> {
    machine
        .joined
        .or(facts.created)
        .filter(|_| machine.has_node)
}

/// How many nodes have the new template, out of how many.
fn count_done(
    state: &Rollout,
    group: &MachineGroup,
    started: Option<Timestamp>,
) -> Option<(u32, u32)> {
    let staying = || machines(state).filter(|(facts, _)| !facts.marked.deleting);
    let current = || staying().filter(|(_, machine)| machine.has_node && !machine.outdated);
    let outdated = staying().filter(|(_, machine)| machine.outdated).count();
    let made_since = |started| current().filter(move |(facts, _)| facts.created >= Some(started));
    let is_marked = machines(state).any(|(_, machine)| machine.outdated);
    let size = group.replicas.or(group.current).map(|size| size as usize);
    let (done, total) = match (group.done, group.replicas) {
        (Some(done), _) => (done as usize, size?),
        (None, Some(_)) if is_marked => (current().count(), size?),
        // Karpenter has no fixed size, and may replace only a part of its nodes.
        (None, None) if is_marked => {
            let done = made_since(started?).count();
            (done, done + outdated)
        }
        _ if group.in_place || state.machines.is_empty() => return None,
        _ => (made_since(started?).count(), size?),
    };
    let total = u32::try_from(total).ok().filter(|total| *total > 0)?;
    Some((u32::try_from(done).ok()?.min(total), total))
}
