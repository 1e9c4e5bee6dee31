//! Which of the things that an edit reaches start a rollout, and which only carry one on.

use jiff::{SignedDuration, Timestamp};

use crate::engine::change::Meaning;
use crate::engine::facts::{Facts, Relation};
use crate::engine::findings::Waiver;
use crate::engine::fleet::View;
use crate::engine::impact::{AffectedGroup, Effect, Route};
use crate::engine::policy::Settings;
use crate::engine::profile::Role;
use crate::engine::rollout::{Activity, ClusterRollout, Rollout};
use crate::engine::rules::EditContext;

/// How long after one part of a cluster has reached a version the others may follow it. Without an
/// end, a pool that has trailed for months could be upgraded in any freeze.
const TIME_TO_FOLLOW: SignedDuration = SignedDuration::from_hours(24);

/// A pool or control plane whose rollout would begin.
pub struct Start<'a> {
    /// Itself, or its cluster where the edit comes through that.
    pub(super) facts: &'a Facts,
    /// Its place among the impact's groups.
    pub(super) group: Option<usize>,
    /// What it counts as against a limit on clusters; see [`cluster_name`].
    pub(super) cluster: String,
    pub(super) machines: usize,
    pub(super) settings: Settings<'a>,
    pub(super) is_in_laxer_mode: bool,
}

/// The name of the cluster that `facts` is in. A pool that names none counts as one itself.
fn cluster_name(view: &View, facts: &Facts) -> String {
    let stored = view.cluster_of(facts).map(|cluster| &cluster.id);
    match stored.or(facts.link(&Relation::Cluster)) {
        Some(cluster) => cluster.to_string(),
        None if facts.kind.local => "this cluster".to_owned(),
        None => facts.id.to_string(),
    }
}

impl<'a> Start<'a> {
    /// Under the policies of `facts`, and of the object that it is reached `through`.
    pub(super) fn of(view: &View<'a>, facts: &'a Facts, through: Option<&Facts>) -> Self {
        Self {
            facts,
            group: None,
            cluster: cluster_name(view, facts),
            machines: 0,
            settings: view.settings_over([facts].into_iter().chain(through)),
            is_in_laxer_mode: false,
        }
    }
}

pub fn starts<'a>(edit: &EditContext<'a>) -> Vec<Start<'a>> {
    let view = &edit.view;
    let is_rollback = edit
        .edited
        .iter()
        .any(|it| it.waiver == Some(Waiver::Rollback));
    let has_a_say = view.policy.paces() || edit.impact.by_cluster().nth(1).is_some();
    if is_rollback || !has_a_say {
        return Vec::new();
    }
    let (mut starts, mut position) = (Vec::new(), 0);
    for groups in edit.impact.by_cluster() {
        let rolled = (position..).zip(groups).filter(|(_, it)| {
            matches!(
                it.effect,
                Some(Effect::Replace | Effect::Update | Effect::MayReplace)
            )
        });
        let rolled: Vec<_> = rolled.collect();
        position += groups.len();
        if rolled.is_empty() {
            continue;
        }
        let cluster = groups[0].cluster.map(|cluster| view.cluster(cluster));
        let state = |group: &AffectedGroup<'a>| view.state_in(group.facts, cluster.as_ref());
        let states: Vec<_> = rolled.iter().map(|(_, group)| state(group)).collect();
        let is_cure = (cluster.as_ref()).is_some_and(|it| it.whole.activity == Activity::Stalled);
        let follows = cluster.as_ref().is_some_and(|it| follows(edit, it));
        if is_cure || follows || states.iter().any(|it| it.activity.is_mid_upgrade()) {
            continue;
        }
        for ((position, group), state) in rolled.into_iter().zip(states) {
            let machines = group.machines(view);
            let sets_version = group.fields.iter().any(|it| it.meaning == Meaning::Version);
            let rolls_none = state.activity == Activity::Provisioning
                || machines == Some(0) && group.facts.role() == Role::Pool;
            // Another template for a pool that is rolling is how that rollout is mended or undone.
            if rolls_none || state.activity == Activity::Rolling && !sets_version {
                continue;
            }
            // A policy that picks the edited object by its labels covers what that edit rolls.
            let through = match group.route {
                Route::Class => group.cluster,
                _ => Some(edit.object),
            };
            let start = Start::of(view, group.facts, through);
            if !start.settings.exempts(&edit.change.user) {
                starts.push(Start {
                    facts: through
                        .filter(|it| it.role() == Role::Cluster)
                        .unwrap_or(group.facts),
                    group: Some(position),
                    machines: machines.unwrap_or(0) as usize,
                    is_in_laxer_mode: start.settings.mode < edit.settings.mode,
                    ..start
                });
            }
        }
    }
    starts
}

/// Whether the edit asks for a version that another part of the cluster is on its way to, or has
/// just reached: it is the rest of that upgrade.
fn follows(edit: &EditContext, cluster: &ClusterRollout) -> bool {
    let after = edit.change.after.as_ref();
    let digest = |facts: Option<&Facts>| facts?.machine_group()?.digest.clone();
    let new_digest = digest(after).filter(|new| Some(new) != digest(Some(edit.object)).as_ref());
    let new_version = edit.version_edits().next().map(|(_, version)| version);
    let leads = |member: &&Rollout| {
        let by_version = (member.to.as_ref().zip(new_version))
            .is_some_and(|(to, new)| to.is_met_by(new) || new.is_met_by(to));
        by_version || new_digest.is_some() && new_digest == digest(Some(member.facts))
    };
    // A part that was made together with the edited one has led nowhere.
    let own = (edit.edited.first()).and_then(|it| arrival(edit.version_runner(it)));
    let has_begun = |member: &Rollout| match member.activity {
        Activity::Waiting | Activity::Provisioning => false,
        Activity::Upgrading | Activity::Stalled => true,
        _ => arrival(member).is_some_and(|time| {
            Some(time) > own && edit.view.now.duration_since(time) < TIME_TO_FOLLOW
        }),
    };
    cluster.members().filter(leads).any(has_begun)
}

/// When it came to the version that it runs. An upgrade leaves no older machine, while a repair or
/// scaling does.
fn arrival(state: &Rollout) -> Option<Timestamp> {
    let machines = state.machines.iter();
    let joined = machines.filter_map(|it| it.machine()?.joined.or(it.created));
    state.facts.machine_group()?.finished.or(joined.min())
}
