//! What a thing is doing, as words.

use jiff::Timestamp;

use crate::engine::decide::Detail;
use crate::engine::model::text::{duration, target};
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

/// `1 of 3 nodes done, started 42m ago, about 1h24m left`, or as much of that as is known.
pub fn progress(state: &Rollout, now: Timestamp) -> Option<String> {
    let ago = |time| duration(now.duration_since(time));
    let progress = &state.progress;
    let last = progress
        .latest
        .filter(|latest| state.activity == Activity::Stalled && Some(*latest) != progress.started);
    let parts = [
        progress.done.map(|(done, total)| {
            format!(
                "{done} of {total} node{} done",
                if total == 1 { "" } else { "s" }
            )
        }),
        progress
            .started
            .map(|started| format!("started {} ago", ago(started))),
        last.map(|latest| format!("last moved {} ago", ago(latest))),
        state
            .time_left(now)
            .map(|left| format!("about {} left", duration(left))),
    ];
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
}

/// How far it is, and what holds it up.
pub fn details(state: &Rollout, now: Timestamp) -> Vec<Detail> {
    let progress = progress(state, now).unwrap_or_else(|| "none is reported yet".into());
    let mut details = vec![Detail::new("Progress", progress)];
    details.extend(obstacles(state));
    details
}

/// The same for a whole cluster, with the members that are not done.
pub fn cluster_details(cluster: &ClusterRollout, now: Timestamp) -> Vec<Detail> {
    let culprit = cluster.culprit();
    let busy: Vec<_> = cluster
        .members()
        .filter(|member| {
            member.activity.is_mid_upgrade() && member.facts.id != cluster.whole.facts.id
        })
        .collect();
    let mut details: Vec<_> = busy
        .iter()
        .take(MOST_MEMBERS)
        .map(|member| Detail::new("In the way", situation(member)))
        .collect();
    details.extend((busy.len() > MOST_MEMBERS).then(|| {
        Detail::new(
            "In the way",
            format!("and {} more", busy.len() - MOST_MEMBERS),
        )
    }));
    details.extend(progress(&cluster.whole, now).map(|progress| Detail::new("Progress", progress)));
    details.extend(obstacles(if culprit.queued {
        &cluster.whole
    } else {
        culprit
    }));
    details
}

fn obstacles(state: &Rollout) -> Vec<Detail> {
    let stalled = state.activity == Activity::Stalled;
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
        Detail::new(
            "Paused",
            "nothing moves until it, or its cluster, is resumed",
        )
    }));
    let mut machines = state.stuck_machines();
    let line = |name: &str, kind: &str, reason: &str| {
        Detail::new(label, format!("{kind} {name}: {reason}"))
    };
    details.extend(machines.by_ref().take(MOST_MACHINES).map(|stuck| {
        line(
            &stuck.facts.id.name,
            &stuck.facts.id.kind.kind,
            stuck.reason,
        )
    }));
    details.extend(
        Some(machines.count())
            .filter(|more| *more > 0)
            .map(|more| Detail::new(label, format!("and {more} more"))),
    );
    details.extend(
        state
            .trouble()
            .map(|trouble| Detail::new("It reports", trouble.to_owned())),
    );
    details
}

/// What to do about an upgrade that is in the way: wait for it, or mend it.
pub fn next_step(state: &Rollout) -> Detail {
    if state.activity != Activity::Stalled {
        return Detail::new(
            "Wait",
            format!("upgrade-guard wait {}", target(&state.facts.id)),
        );
    }
    // A topology's version cannot go back once its control plane has moved.
    let may_go_back = (state.facts.kind.allows.rollback || state.was_turned_down())
        && !state.facts.marked.generated;
    let too_late = state.facts.role() != Role::Pool
        && state.to.as_ref().is_some_and(|to| state.runs_version(to));
    let back = state.from.as_ref().filter(|_| may_go_back && !too_late);
    let back = back
        .map(|from| format!(", or its version and templates back to {from} in one edit"))
        .unwrap_or_default();
    let id = &state.facts.id;
    Detail::new(
        "To mend it",
        format!(
            "{} {} may now have other timeouts, another strategy, template or config, a later patch{back}",
            id.kind.kind, id.name
        ),
    )
}
