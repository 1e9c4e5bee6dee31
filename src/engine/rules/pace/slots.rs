//! Who counts against each policy's `clustersAtOnce`.
//!
//! A cluster has a slot while its objects show a rollout. Between the review that allows an edit and
//! the moment that it shows, a reservation stands in.

mod reservation;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;

use super::paced::cluster_name;
use super::proof::summaries;
use crate::engine::findings::activity;
use crate::engine::fleet::{Reservation, Summaries, TakenSlots, View};
use crate::engine::model::text::duration;
use crate::engine::policy::Settings;
use crate::engine::rollout::{Activity, Rollout};

/// The policies whose `clustersAtOnce` applies, each with that limit.
pub(super) fn limits<'a>(settings: &Settings<'a>) -> impl Iterator<Item = (&'a str, usize)> {
    settings.pacing().filter_map(|policy| {
        let limit = policy.spec.limits.clusters_at_once?;
        Some((policy.name.as_str(), limit.get() as usize))
    })
}

/// What each reserved cluster is doing, by the names of the policy and of the cluster.
type Reserved = BTreeMap<String, BTreeMap<String, String>>;

/// The slots of one fleet at one moment. One value can serve many decisions on that fleet.
#[derive(Default)]
pub struct Slots {
    /// What the fleet shows, and its own reservations. It is asked once, and only under a limit.
    of_fleet: OnceLock<(Arc<Summaries>, Reserved)>,
    reserved: Reserved,
    /// Why no slot can be reserved just now.
    pub(super) failure: Option<String>,
    /// What the stages had proven before a commit, if its own edits are stored as if finished.
    pub(super) before_commit: Option<Arc<Summaries>>,
}

impl Slots {
    /// With those of the `stored` reservations that `view` does not account for.
    pub fn reserved(stored: &[Reservation], view: &View) -> Self {
        Self {
            reserved: in_force(stored, view),
            ..Self::default()
        }
    }

    /// For a commit on a fleet that is known from Git alone, which is `view` as it was before.
    pub fn before_commit(view: &View) -> Self {
        Self {
            before_commit: (!view.policy.stages.is_empty()).then(|| summaries(view)),
            ..Self::default()
        }
    }

    pub fn unavailable(cause: String) -> Self {
        Self {
            failure: Some(cause),
            ..Self::default()
        }
    }

    /// Counts `reservation`'s clusters, which are `doing` that.
    pub fn add(&mut self, reservation: &Reservation, doing: &str) {
        for (policy, clusters) in &reservation.clusters {
            let occupants = self.reserved.entry(policy.clone()).or_default();
            occupants.extend(clusters.iter().map(|name| (name.clone(), doing.to_owned())));
        }
    }

    /// The clusters that count against `policy`'s limit, each with what it is doing.
    pub(super) fn taken(&self, policy: &str, view: &View) -> BTreeMap<&str, &str> {
        let of_fleet = || (summaries(view), in_force(&view.fleet.reservations, view));
        let (summaries, reserved) = self.of_fleet.get_or_init(of_fleet);
        let reserved = [&self.reserved, reserved]
            .into_iter()
            .filter_map(|all| all.get(policy));
        let busy = (summaries.unsettled())
            .filter_map(|summary| summary.slots.as_ref())
            .filter(|slots| slots.policies.contains(policy))
            .map(|slots| (&slots.cluster, &slots.doing));
        let taken = reserved.flatten().chain(busy);
        taken
            .map(|(cluster, doing)| (&**cluster, &**doing))
            .collect()
    }
}

fn in_force(stored: &[Reservation], view: &View) -> Reserved {
    let mut reserved = Reserved::new();
    for reservation in stored {
        for (policy, clusters) in &reservation.clusters {
            let holding = |name: &String| Some((name.clone(), reservation.doing(name, view)?));
            reserved
                .entry(policy.clone())
                .or_default()
                .extend(clusters.iter().filter_map(holding));
        }
    }
    reserved
}

/// The slots that the `members` of one cluster take. `whole` is that cluster, if they have one.
pub(super) fn taken_by<'r, 'a: 'r>(
    view: &View<'a>,
    members: impl Iterator<Item = &'r Rollout<'a>>,
    whole: Option<&'r Rollout<'a>>,
) -> Option<TakenSlots> {
    // A rollout that waits for somebody to act, as under `OnDelete`, would never give its slot back.
    let is_busy = |state: &&Rollout| {
        state.is_busy()
            && (state.activity, state.reported_activity()) != (Activity::Rolling, Activity::Waiting)
    };
    // Nothing asks the guard again when the time comes, so a scheduled rollout keeps its slot until then.
    let scheduled = |state: &Rollout| {
        let time = state.facts.machine_group()?.scheduled;
        time.filter(|time| view.now < *time)
    };
    let (mut first, mut policies) = (None, BTreeSet::new());
    for member in members.filter(|state| is_busy(state) || scheduled(state).is_some()) {
        let settings = view.settings_over(
            [member.facts]
                .into_iter()
                .chain(whole.map(|whole| whole.facts)),
        );
        for (policy, _) in limits(&settings) {
            policies.insert(policy.into());
            first.get_or_insert(member);
        }
    }
    let member = first?;
    Some(TakenSlots {
        cluster: cluster_name(view, member.facts),
        doing: match whole.filter(is_busy).unwrap_or(member) {
            state if is_busy(&state) => doing(state, view.now),
            _ => format!(
                "has a rollout of {} scheduled for {}",
                member.facts.id,
                scheduled(member)?
            ),
        },
        policies,
    })
}

fn doing(state: &Rollout, now: Timestamp) -> String {
    let left = match state.time_left(now) {
        Some(left) => format!("about {} left", duration(left)),
        None if state.is_stalled() => "it keeps its slot until it is fixed".into(),
        None => "no estimate yet".into(),
    };
    format!("{}; {left}", activity::doing(state))
}
