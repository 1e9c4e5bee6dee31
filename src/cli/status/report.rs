//! What `status` says, which is also its JSON.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::tree::urgency;
use crate::cli::results::Subject;
use crate::engine::facts::evidence::{Hold, Scope};
use crate::engine::facts::{Facts, Relation};
use crate::engine::fleet::View;
use crate::engine::model::Version;
use crate::engine::profile::Role;
use crate::engine::rollout::{Activity, Rollout};
use crate::engine::rules::pace::{PolicyOutlook, outlook};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FleetStatus {
    pub clusters: Vec<StatusRow>,
    /// Pools and control planes whose cluster was not found.
    pub without_cluster: Vec<StatusRow>,
    pub holds: Vec<HoldRow>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pace: Vec<PolicyOutlook>,
}

/// A cluster, a control plane or a pool.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StatusRow {
    pub object: Subject,
    pub activity: Activity,
    pub from: Option<String>,
    pub to: Option<String>,
    pub done: Option<u32>,
    pub total: Option<u32>,
    pub seconds_spent: Option<i64>,
    pub seconds_left: Option<i64>,
    /// How many machines it asks for, and how many it has.
    pub replicas: Option<u32>,
    pub current_replicas: Option<u32>,
    pub class: Option<String>,
    pub seconds_old: Option<i64>,
    /// Why it waits or has stalled, and what its platform says is wrong.
    pub reasons: Vec<String>,
    pub stuck_machines: Vec<StuckMachineRow>,
    /// A cluster's control plane, if that is an object of its own, and its pools.
    pub members: Vec<StatusRow>,
}

#[derive(Serialize)]
pub struct StuckMachineRow {
    pub name: String,
    pub reason: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HoldRow {
    pub on: String,
    pub holder: String,
    pub reason: String,
    pub until: Timestamp,
    pub seconds_left: i64,
}

impl FleetStatus {
    /// A cluster that is not chosen itself is shown with those of its members that are.
    pub fn of(view: View, namespace: Option<&str>, is_chosen: impl Fn(&Facts) -> bool) -> Self {
        let is_near = |own: &str| own.is_empty() || namespace.is_none_or(|it| it == own);
        let rows = |all: Vec<&Facts>| {
            let near = all.into_iter().filter(|facts| is_near(&facts.id.namespace));
            let row = |facts| {
                let whole = is_chosen(facts);
                let row = StatusRow::with_members(view, facts, |it| whole || is_chosen(it));
                (whole || !row.members.is_empty()).then_some(row)
            };
            near.filter_map(row).collect()
        };
        let reaches_here = |hold: &&Hold| match &hold.scope {
            Scope::Everything => true,
            Scope::Namespace(name) => is_near(name),
            Scope::Object(id) => is_near(&id.namespace),
        };
        Self {
            pace: outlook(&view, namespace),
            clusters: rows(view.clusters()),
            without_cluster: rows(view.strays()),
            holds: view
                .holds()
                .filter(reaches_here)
                .map(|it| HoldRow::of(it, view.now))
                .collect(),
        }
    }

    pub fn roots(&self) -> impl Iterator<Item = &StatusRow> {
        self.clusters.iter().chain(&self.without_cluster)
    }
}

impl StatusRow {
    /// A row for each, and a cluster's with its members. What a cluster is doing is worked out
    /// once, however many of its pools are asked for.
    pub fn of_each<'a>(view: View<'a>, all: &[&'a Facts]) -> Vec<Self> {
        let mut clusters = HashMap::new();
        let row = |&facts: &&'a Facts| {
            if facts.role() == Role::Cluster {
                return Self::with_members(view, facts, |_| true);
            }
            let facts = view.owning_group(facts);
            let cluster = (view.cluster_of(facts))
                .map(|it| &*clusters.entry(&it.id).or_insert_with(|| view.cluster(it)));
            Self::alone(&view.state_in(facts, cluster), view.now)
        };
        all.iter().map(row).collect()
    }

    fn with_members<'a>(
        view: View<'a>,
        facts: &'a Facts,
        is_chosen: impl Fn(&Facts) -> bool,
    ) -> Self {
        if facts.role() != Role::Cluster {
            return Self::alone(&view.state(facts), view.now);
        }
        let cluster = view.cluster(facts);
        let others = cluster
            .members()
            .filter(|it| it.facts.id != facts.id && is_chosen(it.facts));
        let members: Vec<_> = others.map(|it| Self::alone(it, view.now)).collect();
        let mut row = Self::alone(&cluster.whole, view.now);
        row.reasons
            .retain(|reason| members.iter().all(|it| !it.reasons.contains(reason)));
        if cluster.control_plane.facts.id == facts.id {
            row.stuck_machines = Self::alone(&cluster.control_plane, view.now).stuck_machines;
        }
        Self { members, ..row }
    }

    fn alone(state: &Rollout, now: Timestamp) -> Self {
        let moving = state.activity.is_between_versions();
        let counted = (state.progress.done).filter(|_| moving || state.is_busy());
        let timed = state.is_busy();
        let spent = state
            .progress
            .started
            .map(|started| now.duration_since(started));
        let seconds = |length: SignedDuration| length.as_secs().max(0);
        let queued = state.queued.then_some("it awaits its turn");
        let paused = (timed && state.paused).then_some("it is paused");
        let reasons = [state.cause.as_deref(), queued, paused, state.trouble()]
            .into_iter()
            .flatten();
        let mut reasons: Vec<_> = reasons.map(str::to_owned).collect();
        let unreadable = state.facts.unreadable.as_ref();
        reasons.extend(unreadable.map(|cause| format!("this row may be wrong, as {cause}")));
        reasons.dedup_by(|later, earlier| earlier.contains(later.as_str()));
        let stuck = state.stuck_machines().map(|machine| StuckMachineRow {
            name: machine.facts.id.name.to_string(),
            reason: machine.reason.to_owned(),
        });
        Self {
            object: Subject::of(state.facts),
            activity: state.reported_activity(),
            from: state
                .from
                .as_ref()
                .filter(|_| moving)
                .map(Version::to_string),
            to: state
                .to
                .as_ref()
                .or(state.runs.first().filter(|_| state.from.is_none()))
                .map(Version::to_string),
            done: counted.map(|(done, _)| done),
            total: counted.map(|(_, total)| total),
            seconds_spent: spent.filter(|_| timed).map(seconds),
            seconds_left: state.time_left(now).map(seconds),
            replicas: state.facts.machine_group().and_then(|it| it.replicas),
            current_replicas: state.facts.machine_group().and_then(|it| it.current),
            class: (state.facts.link(&Relation::Class)).map(|it| it.name.to_string()),
            seconds_old: (state.facts.created).map(|it| seconds(now.duration_since(it))),
            reasons,
            stuck_machines: stuck.collect(),
            members: Vec::new(),
        }
    }

    /// Its own activity, or a member's if that is more pressing.
    pub fn worst_activity(&self) -> Activity {
        let all = self.members.iter().chain([self]).map(|it| it.activity);
        all.min_by_key(|it| urgency(*it)).unwrap_or(self.activity)
    }

    pub fn needs_attention(&self) -> bool {
        self.activity != Activity::Settled
            || !self.reasons.is_empty()
            || !self.stuck_machines.is_empty()
            || self.members.iter().any(Self::needs_attention)
    }

    /// `v1.32.8 -> v1.33.4`, or the one version.
    pub fn versions(&self) -> String {
        let unknown = self.from.as_ref().map(|_| "unknown");
        let versions = [self.from.as_deref(), self.to.as_deref().or(unknown)];
        versions
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" -> ")
    }
}

impl HoldRow {
    fn of(hold: &Hold, now: Timestamp) -> Self {
        Self {
            on: hold.scope.to_string(),
            holder: hold.holder.clone(),
            reason: hold.reason.clone(),
            until: hold.until,
            seconds_left: hold.until.duration_since(now).as_secs(),
        }
    }
}
