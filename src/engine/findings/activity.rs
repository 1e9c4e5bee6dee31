//! What a thing is doing, as words.

use std::fmt;

use jiff::{SignedDuration, Timestamp};

use super::{Detail, Remedy};
use crate::engine::model::text::duration;
use crate::engine::profile::Role;
use crate::engine::rollout::{Activity, ClusterRollout, Rollout};

const MOST_MACHINES: usize = 5;
const MOST_MEMBERS: usize = 5;

/// What follows the thing's name: `is upgrading from 4.15.14 to 4.15.33`.
pub fn doing(state: &Rollout) -> String {
    let versions = match (&state.from, &state.to) {
        (Some(from), Some(to)) => format!(" from {from} to {to}"),
        (Some(from), None) => format!(" from {from} to an unknown version"),
        // Only its platform says that it is not done.
        (None, Some(to)) => format!(" to {to}"),
        (None, None) => state
            .runs
            .first()
            .map(|from| format!(" from {from} to an unknown version"))
            .unwrap_or_default(),
    };
    let cause = state
        .cause
        .as_deref()
        .map(|cause| format!(" ({cause})"))
        .unwrap_or_default();
    match state.activity {
        Activity::Upgrading if state.queued => format!("awaits its turn to upgrade{versions}"),
        Activity::Upgrading => format!("is upgrading{versions}"),
        Activity::Stalled => format!("has stalled while upgrading{versions}"),
        Activity::Waiting => format!("is waiting to upgrade{versions}{cause}"),
        Activity::Rolling if state.paused => "is paused, with machines still to replace".into(),
        Activity::Rolling if state.is_stalled() => {
            "has stalled while replacing its machines".into()
        }
        Activity::Rolling if state.cause.is_some() => format!("has machines to replace{cause}"),
        Activity::Rolling => "is replacing its machines".into(),
        Activity::Provisioning | Activity::Scaling | Activity::Settled => {
            format!("is {}", state.activity)
        }
    }
}

/// `NodePool clusters/workers-1 is upgrading from 4.15.14 to 4.15.33`.
pub fn situation(state: &Rollout) -> String {
    format!("{} {}", state.facts.id, doing(state))
}

/// How far an upgrade is, at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ProgressReport {
    pub done: Option<(u32, u32)>,
    pub since_start: Option<SignedDuration>,
    pub since_last_step: Option<SignedDuration>,
    pub left: Option<SignedDuration>,
}

/// `1 of 3 nodes done, started 42m ago, about 1h24m left`, or as much of that as is known.
impl fmt::Display for ProgressReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |total| if total == 1 { "" } else { "s" };
        let parts = [
            (self.done)
                .map(|(done, total)| format!("{done} of {total} node{} done", plural(total))),
            (self.since_start).map(|time| format!("started {} ago", duration(time))),
            (self.since_last_step).map(|time| format!("last moved {} ago", duration(time))),
            (self.left).map(|time| format!("about {} left", duration(time))),
        ];
        match parts.into_iter().flatten().collect::<Vec<_>>() {
            parts if parts.is_empty() => f.write_str("none is reported yet"),
            parts => f.write_str(&parts.join(", ")),
        }
    }
}

/// Gives nothing where nothing is known.
pub fn progress(state: &Rollout, now: Timestamp) -> Option<ProgressReport> {
    let progress = &state.progress;
    let last_step =
        (progress.latest).filter(|latest| state.is_stalled() && Some(*latest) != progress.started);
    let report = ProgressReport {
        done: progress.done,
        since_start: progress.started.map(|time| now.duration_since(time)),
        since_last_step: last_step.map(|time| now.duration_since(time)),
        left: state.time_left(now),
    };
    (report != ProgressReport::default()).then_some(report)
}

/// How far it is, and what holds it up.
pub fn details(state: &Rollout, now: Timestamp) -> Vec<Detail> {
    let mut details = vec![Detail::Progress(progress(state, now).unwrap_or_default())];
    details.extend(obstacles(state));
    details
}

/// The same for a whole cluster, with the members that are not done, apart from `told`.
pub fn cluster_details(cluster: &ClusterRollout, told: &Rollout, now: Timestamp) -> Vec<Detail> {
    let culprit = cluster.culprit();
    let busy = cluster.members().filter(|member| {
        let id = &member.facts.id;
        member.activity.is_mid_upgrade() && *id != cluster.whole.facts.id && *id != told.facts.id
    });
    let mut details = Detail::some_of("In the way", busy.map(situation), MOST_MEMBERS);
    details.extend(progress(&cluster.whole, now).map(Detail::Progress));
    details.extend(obstacles(if culprit.queued {
        &cluster.whole
    } else {
        culprit
    }));
    details
}

fn obstacles(state: &Rollout) -> Vec<Detail> {
    let stalled = state.is_stalled();
    let label = if stalled { "Stuck" } else { "Waiting on" };
    let mut details = Vec::new();
    details.extend(
        state
            .cause
            .as_ref()
            .filter(|_| stalled)
            .map(|cause| Detail::new("Stalled", cause.to_string())),
    );
    details.extend(state.paused.then(|| {
        let effect = match state.is_unpausable() {
            true => "the upgrade goes on, but its end will not show",
            false => "nothing moves",
        };
        Detail::new(
            "Paused",
            format!("{effect} until it, or its cluster, is resumed"),
        )
    }));
    let stuck = state.stuck_machines().map(|stuck| {
        let id = &stuck.facts.id;
        format!("{} {}: {}", id.kind.kind, id.name, stuck.reason)
    });
    details.extend(Detail::some_of(label, stuck, MOST_MACHINES));
    details.extend(
        state
            .trouble()
            .map(|trouble| Detail::new("It reports", trouble.to_owned())),
    );
    details
}

/// What to do about an upgrade that is in the way: wait for it, or fix it.
pub fn next_step(state: &Rollout) -> Remedy {
    let id = state.facts.id.clone();
    if !state.accepts_fix() && !state.was_turned_down() {
        return Remedy::Wait(id);
    }
    // A topology's version cannot go back once its control plane has moved.
    let may_go_back = (state.platform().allows.rollback || state.was_turned_down())
        && !state.facts.marked.generated;
    let too_late = state.facts.role() != Role::Pool
        && state.to.as_ref().is_some_and(|to| state.runs_version(to));
    Remedy::Fix(id, state.from.clone().filter(|_| may_go_back && !too_late))
}
