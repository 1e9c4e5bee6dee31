//! What a cluster is doing: its control plane and its pools, taken together.

use std::borrow::Cow;
use std::iter::once;

use super::{Activity, Rollout};
use crate::engine::facts::{Facts, PartName, TopologyEntry};
use crate::engine::fleet::View;
use crate::engine::model::{ObjectId, Version};
use crate::engine::profile::Role;

#[derive(Clone, Debug)]
pub struct ClusterRollout<'a> {
    /// The cluster's own row: the sum of the others.
    pub whole: Rollout<'a>,
    /// Its `facts` are the cluster's where the control plane is no object of its own.
    pub control_plane: Rollout<'a>,
    pub pools: Vec<Rollout<'a>>,
}

impl<'a> ClusterRollout<'a> {
    /// The control plane, then the pools.
    pub fn members(&self) -> impl Iterator<Item = &Rollout<'a>> {
        once(&self.control_plane).chain(&self.pools)
    }

    /// The state of the cluster, or of its control plane or one of its pools.
    pub fn state_of(&self, id: &ObjectId) -> Option<&Rollout<'a>> {
        once(&self.whole)
            .chain(self.members())
            .find(|state| state.facts.id == *id)
    }

    /// The member that best explains the cluster's activity.
    pub fn culprit(&self) -> &Rollout<'a> {
        let alike = self
            .members()
            .find(|member| member.activity == self.whole.activity && !member.queued);
        alike
            .or_else(|| self.members().find(|member| member.queued))
            .unwrap_or(&self.control_plane)
    }

    /// The topology's entry for one of its pools.
    pub fn entry_of(&self, pool: &Facts) -> Option<&'a TopologyEntry> {
        entry_of(self.whole.facts, pool)
    }

    /// The pool that the topology calls `part`.
    pub fn pool_named(&self, part: &PartName) -> Option<&Rollout<'a>> {
        self.pools.iter().find(|pool| is_named(pool.facts, part))
    }
}

fn is_named(pool: &Facts, part: &PartName) -> bool {
    pool.id.kind.kind == part.pool
        && pool
            .group()
            .is_some_and(|group| group.entry.as_ref() == Some(&part.name))
}

fn entry_of<'a>(cluster: &'a Facts, pool: &Facts) -> Option<&'a TopologyEntry> {
    cluster
        .group()?
        .entries
        .iter()
        .find(|entry| is_named(pool, &entry.part))
}

impl<'a> View<'a> {
    pub fn cluster(&self, cluster: &'a Facts) -> ClusterRollout<'a> {
        let mut control_plane = self.own_state(
            self.control_plane_of(cluster).unwrap_or(cluster),
            Some(cluster),
            None,
        );
        let topology = self.asked(cluster, Some(cluster));
        if control_plane.facts.id != cluster.id {
            enqueue(&mut control_plane, topology.as_ref(), false);
        }
        let pool_state = |pool| {
            let mut state = self.own_state(pool, Some(cluster), Some(&control_plane));
            if let Some(entry) = entry_of(cluster, pool) {
                enqueue(&mut state, topology.as_ref(), entry.deferred);
            }
            state
        };
        let pools = self.pools_of(cluster).into_iter().map(pool_state).collect();
        let whole = Rollout {
            facts: cluster,
            queued: false,
            machines: Vec::new(),
            ..control_plane.clone()
        };
        let mut state = ClusterRollout {
            whole,
            control_plane,
            pools,
        };
        self.park_queue(&mut state);
        self.sum_up(&mut state, topology);
        state
    }

    /// The clusters of `class` that are waiting, stalled or upgrading.
    pub fn between_versions(&self, class: &ObjectId) -> impl Iterator<Item = &'a Facts> + use<'a> {
        let view = *self;
        self.referrers(class).filter(move |cluster| {
            !cluster.marked.deleting && view.cluster(cluster).whole.activity.is_between_versions()
        })
    }

    /// The state of any cluster, control plane or pool. To see a whole cluster, use [`Self::cluster`].
    pub fn state(&self, facts: &'a Facts) -> Rollout<'a> {
        let facts = self.principal(facts);
        self.state_in(
            facts,
            self.cluster_of(facts)
                .map(|cluster| self.cluster(cluster))
                .as_ref(),
        )
    }

    /// The same, where its cluster's state is at hand.
    pub fn state_in(&self, facts: &'a Facts, cluster: Option<&ClusterRollout<'a>>) -> Rollout<'a> {
        let control_plane = cluster
            .map(|cluster| &cluster.control_plane)
            .filter(|_| facts.role() == Role::Pool);
        let member = cluster
            .and_then(|cluster| cluster.state_of(&facts.id))
            .cloned();
        member.unwrap_or_else(|| {
            self.own_state(
                facts,
                cluster.map(|cluster| cluster.whole.facts),
                control_plane,
            )
        })
    }

    /// A queue that nothing will move is waiting, so that no freeze lasts for ever.
    fn park_queue(&self, state: &mut ClusterRollout<'a>) {
        if !state.members().any(|member| member.queued)
            || state.members().any(Rollout::is_under_way)
        {
            return;
        }
        let Some(cluster) = state.whole.facts.group() else {
            return;
        };
        let begun =
            !state.control_plane.queued && state.control_plane.activity != Activity::Waiting;
        let holds_the_turn = |member: &&Rollout| {
            let in_topology = member.facts.role() == Role::ControlPlane
                || state
                    .entry_of(member.facts)
                    .is_some_and(|entry| !entry.deferred);
            member.activity == Activity::Waiting && in_topology
        };
        let cause: Cow<str> = match (&cluster.parked, state.members().find(holds_the_turn)) {
            (Some(reason), _) if !begun => reason.as_str().into(),
            _ if !begun && cluster.is_paused(self.now) => "its cluster is paused".into(),
            (_, Some(member)) => format!("{} comes first, and is waiting", member.facts.id).into(),
            _ => return,
        };
        for member in once(&mut state.control_plane)
            .chain(&mut state.pools)
            .filter(|member| member.queued)
        {
            (member.activity, member.queued, member.cause) =
                (Activity::Waiting, false, Some(cause.clone()));
        }
    }

    fn sum_up(&self, state: &mut ClusterRollout<'a>, topology: Option<Version>) {
        let any = |activity| {
            state
                .members()
                .any(|member| member.activity == activity && !member.queued)
        };
        let no_pool_has_run = !state.pools.is_empty()
            && state
                .pools
                .iter()
                .all(|pool| pool.activity == Activity::Provisioning);
        let done = state
            .members()
            .filter(|member| !member.activity.is_between_versions());
        let latest = state
            .members()
            .filter_map(|member| member.progress.latest)
            .chain(done.filter_map(Rollout::handed_over))
            .max();
        let since = state.whole.facts.group().and_then(|cluster| cluster.since);
        let mut overdue = None;
        state.whole.activity = match state.control_plane.activity {
            Activity::Stalled => Activity::Stalled,
            _ if any(Activity::Upgrading) => Activity::Upgrading,
            _ if any(Activity::Stalled) => Activity::Stalled,
            // Between two turns nothing moves, and only the cluster has a clock.
            _ if state.members().any(|member| member.queued) => {
                overdue = since.and_then(|since| {
                    self.why_overdue(state.whole.facts, since.max(latest.unwrap_or(since)))
                });
                if overdue.is_some() {
                    Activity::Stalled
                } else {
                    Activity::Upgrading
                }
            }
            _ if any(Activity::Waiting) => Activity::Waiting,
            _ if any(Activity::Rolling) => Activity::Rolling,
            Activity::Provisioning => Activity::Provisioning,
            _ if no_pool_has_run => Activity::Provisioning,
            _ if any(Activity::Scaling) || any(Activity::Provisioning) => Activity::Scaling,
            _ => Activity::Settled,
        };
        if !state.whole.activity.is_between_versions() {
            return;
        }

        let culprit = state.culprit();
        let (from, to, cause, mut progress) = (
            culprit.from.clone(),
            culprit.to.clone(),
            culprit.cause.clone(),
            culprit.progress,
        );
        // A topology moves as one, so its progress is that of all its members.
        let moves_as_one =
            topology.is_some() && state.control_plane.facts.id != state.whole.facts.id;
        if moves_as_one {
            let nodes = |member: &Rollout| {
                let replicas = member
                    .facts
                    .group()
                    .and_then(|group| group.replicas)
                    .filter(|_| !member.running_unknown)?;
                let done = if member.activity.is_between_versions() || member.to != topology {
                    0
                } else {
                    replicas
                };
                Some(member.progress.done.unwrap_or((done, replicas)))
            };
            let in_topology = once(&state.control_plane).chain(
                state
                    .pools
                    .iter()
                    .filter(|pool| state.entry_of(pool.facts).is_some()),
            );
            progress.done = in_topology
                .filter_map(nodes)
                .reduce(|sum, next| (sum.0.saturating_add(next.0), sum.1.saturating_add(next.1)));
            progress.started = since.or(state
                .members()
                .filter_map(|member| member.progress.started)
                .min());
            progress.latest = latest.max(since);
        }
        let whole = &mut state.whole;
        (whole.from, whole.to, whole.cause, whole.progress) = (
            from,
            topology.filter(|_| moves_as_one).or(to),
            overdue.or(cause),
            progress,
        );
    }
}

/// Marks a member of a topology that has not been handed the topology's version yet.
fn enqueue(state: &mut Rollout, topology: Option<&Version>, deferred: bool) {
    let behind = topology
        .zip(state.to.as_ref())
        .is_some_and(|(topology, own)| topology != own);
    if !behind || state.activity == Activity::Provisioning || state.activity.is_between_versions() {
        return;
    }
    state.from = std::mem::replace(&mut state.to, topology.cloned());
    (state.target_on_any_machine, state.progress.started) = (false, None);
    if deferred {
        (state.activity, state.cause) = (
            Activity::Waiting,
            Some("its upgrade is deferred in the topology".into()),
        );
    } else {
        (state.activity, state.queued) = (Activity::Upgrading, true);
    }
}
