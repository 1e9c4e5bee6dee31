//! What `status` says, which is also its JSON.

use std::collections::{HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::tree::{QUEUED, urgency};
use crate::cli::results::Subject;
use crate::engine::facts::evidence::{Hold, Scope};
use crate::engine::facts::{Facts, Relation};
use crate::engine::fleet::View;
use crate::engine::model::Version;
use crate::engine::policy::GuardPolicy;
use crate::engine::profile::Role;
use crate::engine::rollout::{Activity, Rollout};
use crate::engine::rules::pace::{PolicyOutlook, outlook};
use crate::records::{Queue, Queued};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FleetStatus {
    pub clusters: Vec<StatusRow>,
    /// Pools and control planes whose cluster was not found.
    pub without_cluster: Vec<StatusRow>,
    pub holds: Vec<HoldRow>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pace: Vec<PolicyOutlook>,
    /// Each comes after the stage that it waits for.
    pub stages: Vec<StageRow>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StageRow {
    pub policy: String,
    pub after: Option<String>,
    pub soak_seconds: Option<i64>,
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
    /// For a cluster: the policy that is its stage, and the Start that it has been refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queued: Option<Queued>,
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
    /// With a `choice`, a cluster that is not chosen itself is shown with those of its members that
    /// are, and only the holds and policies that reach these are listed.
    pub fn of(
        view: View,
        queue: &Queue,
        namespace: Option<&str>,
        choice: Option<&dyn Fn(&Facts) -> bool>,
    ) -> Self {
        let is_near = |own: &str| own.is_empty() || namespace.is_none_or(|name| name == own);
        let is_chosen = |facts: &Facts| choice.is_none_or(|is_chosen| is_chosen(facts));
        let (mut shown, mut policies) = (HashSet::new(), HashSet::new());
        let [clusters, without_cluster] = [view.clusters(), view.strays()].map(|all| {
            let mut rows = Vec::new();
            for facts in all.into_iter().filter(|facts| is_near(&facts.id.namespace)) {
                let is_shown = |member: &Facts| is_chosen(facts) || is_chosen(member);
                let members = view
                    .control_plane_of(facts)
                    .into_iter()
                    .chain(view.pools_of(facts));
                let mut objects: Vec<_> = members.filter(|member| is_shown(member)).collect();
                if objects.is_empty() && !is_chosen(facts) {
                    continue;
                }
                objects.push(facts);
                let settings = view.settings_over(objects.iter().copied());
                let stage = view.policy.stages_of(&settings).pop();
                shown.extend(objects.iter().map(|facts| &facts.id));
                policies.extend(settings.policies().map(|policy| &policy.name));
                rows.push(StatusRow {
                    stage: stage.map(|policy| policy.name.clone()),
                    queued: queue.of(&facts.id, view.now).cloned(),
                    ..StatusRow::with_members(view, facts, is_shown)
                });
            }
            rows
        });
        let reaches_shown = |hold: &&Hold| match (&hold.scope, choice) {
            (Scope::Everything, _) => true,
            (Scope::Namespace(name), None) => is_near(name),
            (Scope::Namespace(name), _) => shown.iter().any(|id| id.namespace == *name),
            (Scope::Object(id), None) => is_near(&id.namespace),
            (Scope::Object(id), _) => shown.contains(id),
        };
        let holds = view.holds().filter(reaches_shown);
        let mut pace = outlook(&view, namespace);
        pace.retain(|outlook| policies.contains(&outlook.policy));

        let all = view.policy.policies();
        let is_whole_fleet = choice.is_none() && namespace.is_none();
        let mut stages: Vec<_> = all.iter().collect();
        stages.retain(|policy| {
            view.policy.stages.contains(&policy.name)
                && (is_whole_fleet || policies.contains(&policy.name))
        });
        stages.sort_by_cached_key(|policy| policy.earlier_stages(all).count());
        Self {
            clusters,
            without_cluster,
            holds: holds.map(|hold| HoldRow::of(hold, view.now)).collect(),
            pace,
            stages: stages
                .into_iter()
                .map(|policy| StageRow::of(policy))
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
            let cluster = (view.cluster_of(facts)).map(|cluster| {
                &*clusters
                    .entry(&cluster.id)
                    .or_insert_with(|| view.cluster(cluster))
            });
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
            .filter(|member| member.facts.id != facts.id && is_chosen(member.facts));
        let members: Vec<_> = others.map(|member| Self::alone(member, view.now)).collect();
        let mut row = Self::alone(&cluster.whole, view.now);
        row.reasons.retain(|reason| {
            members
                .iter()
                .all(|member| !member.reasons.contains(reason))
        });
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
            replicas: state.facts.machine_group().and_then(|group| group.replicas),
            current_replicas: state.facts.machine_group().and_then(|group| group.current),
            class: (state.facts.link(&Relation::Class)).map(|class| class.name.to_string()),
            seconds_old: (state.facts.created).map(|time| seconds(now.duration_since(time))),
            reasons,
            stuck_machines: stuck.collect(),
            members: Vec::new(),
            stage: None,
            queued: None,
        }
    }

    /// Whether it is queued, and is doing nothing that matters more.
    pub fn is_only_queued(&self) -> bool {
        self.queued.is_some() && self.standing() == QUEUED
    }

    /// Its own state or a member's, whichever is more pressing, with its rank.
    pub fn standing(&self) -> (u8, &'static str) {
        let rows = self.members.iter().chain([self]);
        let activities = rows.map(|row| (urgency(row.activity), row.activity.as_str()));
        let queued = self.queued.as_ref().map(|_| QUEUED);
        activities.chain(queued).min().unwrap_or(QUEUED)
    }

    pub fn needs_attention(&self) -> bool {
        self.activity != Activity::Settled
            || self.queued.is_some()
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

impl StageRow {
    fn of(policy: &GuardPolicy) -> Self {
        let after = policy.spec.after.as_ref();
        Self {
            policy: policy.name.clone(),
            after: after.map(|after| after.policy.clone()),
            soak_seconds: after.map(|after| after.soak.as_secs()),
        }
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
