//! Whether an earlier stage has proven a version or a class.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use smol_str::SmolStr;

use super::slots;
use crate::engine::facts::{Facts, Relation};
use crate::engine::fleet::{ClassSummary, ClusterSummary, GroupSummary, Phase, Summaries, View};
use crate::engine::model::text::shell_quote;
use crate::engine::model::{ObjectId, Version};
use crate::engine::plan::{EditKind, PlanEntry};
use crate::engine::profile::Role;
use crate::engine::rollout::{Activity, Rollout};
use crate::engine::rules::EditContext;

/// `rotate` gives it the same value on every copy of a class that has the same edit.
pub const CLASS_EDIT_LABEL: &str = "upgrade-guard.dev/class-edit";

/// What a Start takes a cluster to.
#[derive(Clone, Debug)]
pub enum Target {
    Version(Version),
    /// A release whose version is not known.
    Digest(SmolStr),
    Class(ClassSummary),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(version) => write!(f, "{version}"),
            Self::Digest(digest) => write!(f, "release {digest:.19}"),
            Self::Class(class) => write!(f, "class {}", class.id.name),
        }
    }
}

/// A group of another cluster, or of the same.
pub type Member<'s> = (&'s ClusterSummary, &'s GroupSummary);

impl Target {
    /// The release that `entry` starts on, and the class that it moves its cluster to.
    pub fn of(edit: &EditContext, entry: &PlanEntry) -> Vec<Self> {
        if !matches!(entry.kind, EditKind::Start | EditKind::Overlap) {
            return Vec::new();
        }
        let release = entry.version.as_ref().and_then(|edit| {
            let digest = || edit.digest.cloned().map(Self::Digest);
            edit.new.clone().map(Self::Version).or_else(digest)
        });
        let resumed = (entry.state.to.clone())
            .filter(|_| entry.resume.is_some() && entry.state.from.is_some());
        let release = release.or(resumed.map(Self::Version));
        let [old, new] = [edit.object, edit.after()].map(|facts| facts.link(&Relation::Class));
        let class = new
            .filter(|_| old != new)
            .map(|id| class_summary(&edit.view, id));
        release.into_iter().chain(class.map(Self::Class)).collect()
    }

    /// As a flag of `wait`, after a space.
    pub fn as_flag(&self) -> Option<String> {
        match self {
            Self::Version(version) => Some(format!(" --version {version}")),
            Self::Digest(_) => None,
            Self::Class(class) => Some(format!(" --class {}", shell_quote(&class.id.name))),
        }
    }

    /// Whether `member` is asked for exactly this.
    pub fn is_asked_by(&self, (cluster, group): Member) -> bool {
        match self {
            Self::Version(version) => group.asks.iter().any(|asks| version.is_same(asks)),
            Self::Digest(digest) => group.digest.as_ref() == Some(digest),
            Self::Class(class) => cluster.class.as_ref().is_some_and(|own| {
                own.id.name == class.id.name || class.edit.is_some() && own.edit == class.edit
            }),
        }
    }

    /// Whether `member` asks for this or a later version of `platform`, and whether it runs that.
    fn reached_by(&self, member: Member, platform: &str) -> (bool, bool) {
        let (cluster, group) = member;
        let Self::Version(version) = self else {
            let asks = self.is_asked_by(member);
            return (asks, asks && group.phase == Phase::AtRest);
        };
        let counts = |own: &Option<Version>| {
            own.as_ref().is_some_and(|own| {
                let is_later = own > version && own.minors_ahead_of(version).is_some();
                is_later && cluster.id.kind.group == platform || version.is_same(own)
            })
        };
        // Its last machine may be up while its rollout has not ended.
        let is_unfinished =
            matches!(group.phase, Phase::Moving | Phase::Stalled) && self.is_asked_by(member);
        (counts(&group.asks), counts(&group.runs) && !is_unfinished)
    }
}

/// Where one stage stands with a target.
#[derive(Default)]
pub struct Proof<'s> {
    /// The stage's clusters.
    pub size: usize,
    /// For each cluster that is on its way to the target, a group that is. The stalled come first.
    pub unfinished: Vec<Member<'s>>,
    /// Whether a control plane there runs it, and whether a pool does. `None` if the stage has none.
    runs: [Option<bool>; 2],
    /// The cluster that arrived last, and when.
    pub last: Option<(Timestamp, &'s ObjectId)>,
}

impl<'s> Proof<'s> {
    /// `platform` is the API group of the cluster that asks.
    pub fn of(summaries: &'s Summaries, stage: &str, target: &Target, platform: &str) -> Self {
        let (mut proof, mut arrivals) = (Self::default(), Vec::new());
        for cluster in summaries.all() {
            let is_in_stage = |group: &&GroupSummary| group.stages.iter().any(|name| name == stage);
            let (mut is_member, mut unfinished) = (false, None::<&GroupSummary>);
            for group in cluster.groups.iter().filter(is_in_stage) {
                is_member = true;
                let (asks, runs) = target.reached_by((cluster, group), platform);
                if group.asks.is_some() || group.digest.is_some() {
                    *proof.runs[usize::from(group.is_pool)].get_or_insert(false) |= runs;
                }
                if runs {
                    // A move to a class that replaces nothing here leaves no later time.
                    let class = cluster
                        .class
                        .as_ref()
                        .filter(|_| matches!(target, Target::Class(_)));
                    let arrived = group.arrived.max(class.and_then(|class| class.created));
                    arrivals.extend(arrived.map(|time| (time, group.created, &cluster.id)));
                } else if asks && group.phase == Phase::Stalled {
                    unfinished = unfinished
                        .filter(|first| first.phase == Phase::Stalled)
                        .or(Some(group));
                } else if asks && group.phase == Phase::Moving {
                    unfinished = unfinished.or(Some(group));
                }
            }
            proof.size += usize::from(is_member);
            proof
                .unfinished
                .extend(unfinished.map(|group| (cluster, group)));
        }
        proof
            .unfinished
            .sort_by_key(|(_, group)| group.phase != Phase::Stalled);
        // A pool or cluster that was created after the first had arrived did no rollout. Counting
        // it would let scaling out put the next stage off for ever.
        let first = arrivals.iter().map(|(time, ..)| *time).min();
        arrivals.retain(|(time, created, _)| *created <= first || *created > Some(*time));
        proof.last = arrivals.into_iter().map(|(time, _, id)| (time, id)).max();
        proof
    }

    /// A control plane proves a control plane's Start and a pool a pool's, where the stage has both.
    pub fn is_run_for(&self, is_pool: bool) -> bool {
        let (like, unlike) = (
            self.runs[usize::from(is_pool)],
            self.runs[usize::from(!is_pool)],
        );
        like.or(unlike) == Some(true)
    }
}

pub fn summaries(view: &View) -> Arc<Summaries> {
    view.summaries(summarize)
}

fn class_summary(view: &View, id: &ObjectId) -> ClassSummary {
    let class = view.get(id);
    ClassSummary {
        id: id.clone(),
        edit: class
            .and_then(|class| class.labels.get(CLASS_EDIT_LABEL))
            .map(Into::into),
        created: class.and_then(|class| class.created),
    }
}

fn summarize<'a>(view: &View<'a>, facts: &'a Facts) -> ClusterSummary {
    let class = facts.link(&Relation::Class);
    let summary = |state: &Rollout| {
        let group = state.facts.machine_group();
        let stages = view
            .policy
            .stages_of(&view.settings_over([state.facts, facts]));
        // A move to another class shows only once the controllers have passed it on.
        let is_unseen =
            class.is_some() && (facts.generation.is_unseen() || state.facts.generation.is_unseen());
        let phase = match state.reported_activity() {
            Activity::Stalled => Phase::Stalled,
            // A topology that cannot be applied leaves its members looking settled.
            _ if state.was_turned_down() || class.is_some() && facts.has_failed() => Phase::Stalled,
            Activity::Upgrading | Activity::Rolling => Phase::Moving,
            Activity::Waiting => Phase::Waiting,
            _ if is_unseen && state.paused => Phase::Waiting,
            _ if is_unseen => Phase::Moving,
            _ => Phase::AtRest,
        };
        // Without a condition for the end, the oldest machine is the one time that scaling and
        // remediation leave alone.
        let machines = state.machines.iter();
        let oldest = machines.filter_map(|facts| facts.machine()?.joined.or(facts.created));
        let ended = group.and_then(|group| group.finished.or(group.idle_since));
        let asked_at = || group?.asked_at.or(state.facts.created);
        GroupSummary {
            id: state.facts.id.clone(),
            is_pool: state.facts.role() == Role::Pool,
            stages: stages.iter().map(|policy| (&policy.name).into()).collect(),
            phase,
            runs: state.from.as_ref().or(state.runs.first()).cloned(),
            asks: state.to.clone(),
            digest: group.and_then(|group| group.digest.clone()),
            created: state.facts.created,
            arrived: ended.or_else(|| oldest.min()).or_else(asked_at),
        }
    };
    // What has no machine yet, or none any more, proves nothing.
    let has_machines = |state: &&Rollout| {
        let replicas = state.facts.machine_group().and_then(|group| group.replicas);
        state.activity != Activity::Provisioning && replicas != Some(0)
    };
    let cluster = (facts.role() == Role::Cluster).then(|| view.cluster(facts));
    let alone = cluster.is_none().then(|| view.state(facts));
    let members = || (cluster.iter().flat_map(|cluster| cluster.members())).chain(&alone);
    let whole = cluster.as_ref().map(|cluster| &cluster.whole);
    ClusterSummary {
        id: facts.id.clone(),
        class: class.map(|id| class_summary(view, id)),
        groups: members().filter(has_machines).map(summary).collect(),
        slots: slots::taken_by(view, members(), whole),
    }
}
