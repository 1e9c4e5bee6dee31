//! How far a rollout is, and which machines hold it up. Every time comes from the objects, so
//! replicas agree and a restart forgets nothing.

use jiff::{SignedDuration, Timestamp};

use super::versions::VersionMatcher;
use super::{Activity, Rollout};
use crate::engine::facts::{Facts, MachineGroup};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// Nodes that have the new version or template, out of how many.
    pub done: Option<(u32, u32)>,
    pub started: Option<Timestamp>,
    /// The latest of the rollout's start and a Node joining. A new machine is no progress, since a
    /// health check remakes dead ones for ever.
    pub latest: Option<Timestamp>,
}

impl Progress {
    pub(super) fn of(group: &MachineGroup, target: &VersionMatcher, machines: &[&Facts]) -> Self {
        let is_new = |facts: &Facts| {
            facts
                .machine()
                .is_some_and(|machine| target.is_target(machine.asked.as_ref()))
        };
        // In a rollback the machines on the target are the oldest, and tell nothing of its pace.
        let oldest_old = machines
            .iter()
            .filter(|facts| !is_new(facts))
            .filter_map(|facts| facts.created)
            .min();
        let made_for_it = |facts: &Facts| is_new(facts) && facts.created >= oldest_old;
        let joined = |facts: &&Facts| {
            let machine = facts.machine().filter(|machine| machine.has_node)?;
            let is_done = facts.marked.foreign || target.is_target(machine.runs.as_ref());
            // Without conditions, all that is known is that it joined after it was made.
            let made = facts.created.filter(|_| machine.trouble.is_none());
            machine.joined.or(made).filter(|_| is_done)
        };

        let staying = || machines.iter().filter(|facts| !facts.marked.deleting);
        let by_machines = || {
            staying()
                .filter(|facts| {
                    target.is_target(facts.machine().and_then(|machine| machine.runs.as_ref()))
                })
                .count()
        };
        let by_counts = || {
            group
                .counts
                .iter()
                .filter(|(version, _)| target.is_target(Some(version)))
                .filter_map(|(_, ready)| *ready)
                .fold(0, u32::saturating_add)
        };
        let done = match machines.first() {
            Some(machine) if !machine.marked.foreign => u32::try_from(by_machines()).ok(),
            _ if group.counts.iter().any(|(_, ready)| ready.is_some()) => Some(by_counts()),
            Some(_) if machines.iter().any(|facts| is_new(facts)) => {
                u32::try_from(by_machines()).ok()
            }
            _ => group.done,
        };
        let total = group
            .replicas
            .or(group.current)
            .or(u32::try_from(staying().count()).ok())
            .filter(|total| *total > 0);
        Self {
            done: done
                .zip(total)
                .map(|(done, total)| (done.min(total), total)),
            started: group.since.or_else(|| {
                machines
                    .iter()
                    .filter(|facts| made_for_it(facts))
                    .filter_map(|facts| facts.created)
                    .min()
            }),
            latest: machines.iter().filter_map(joined).max(),
        }
    }
}

/// A machine that is not simply running.
#[derive(Clone, Debug)]
pub struct StuckMachine<'a> {
    pub facts: &'a Facts,
    pub reason: &'a str,
}

impl<'a> Rollout<'a> {
    /// The time left at the pace so far, where progress supports an estimate.
    pub fn time_left(&self, now: Timestamp) -> Option<SignedDuration> {
        let (done, total) = self
            .progress
            .done
            .filter(|(done, total)| (1..*total).contains(done))?;
        let spent = now.duration_since(self.progress.started?).as_secs();
        let left = spent.checked_mul(i64::from(total - done))? / i64::from(done);
        let is_moving = matches!(
            self.reported_activity(),
            Activity::Upgrading | Activity::Rolling
        );
        (is_moving && !self.paused && left > 0).then(|| SignedDuration::from_secs(left))
    }

    /// When it last finished something, for those whose turn came after it.
    pub(super) fn handed_over(&self) -> Option<Timestamp> {
        let joined = self
            .machines
            .iter()
            .filter_map(|facts| facts.machine()?.joined);
        joined.chain(self.facts.machine_group()?.finished).max()
    }

    pub fn stuck_machines(&self) -> impl Iterator<Item = StuckMachine<'a>> {
        self.machines.iter().filter_map(|facts| {
            let machine = facts.machine()?;
            let plain = if facts.marked.deleting {
                Some("it is being deleted")
            } else {
                (!machine.has_node).then_some("it has no Node yet")
            };
            Some(StuckMachine {
                facts,
                reason: machine.trouble.as_deref().or(plain)?,
            })
        })
    }

    /// What its platform says is wrong, beyond why it is waiting or stalled.
    pub fn trouble(&self) -> Option<&'a str> {
        self.facts.machine_group()?.trouble.as_deref()
    }
}
