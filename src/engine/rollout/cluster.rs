//! What a cluster is doing: its control plane and its pools, taken together.

use std::borrow::Cow;
use std::iter::once;

use foldhash::HashMap;

use super::same_version::add;
use super::{Activity, Progress, Rollout};
use crate::engine::facts::{Facts, MachineGroup, TopologyEntry};
use crate::engine::fleet::View;
use crate::engine::model::{ObjectId, Version};
use crate::engine::profile::Role;

#[derive(Clone, Debug)]
pub struct ClusterRollout<'a> {
    /// The cluster's own row: the sum of the others.
    pub whole: Rollout<'a>,
    /// Its `facts` are the cluster's where the control plane is no object of its own.
    pub control_plane: Rollout<'a>,
    /// In order of identity.
    pub pools: Vec<Rollout<'a>>,
    entries: HashMap<EntryKey<'a>, &'a TopologyEntry>,
}

/// A pool's kind, and its name in the topology.
type EntryKey<'a> = (&'a str, &'a str);

impl<'a> ClusterRollout<'a> {
    /// The control plane, then the pools.
    pub fn members(&self) -> impl Iterator<Item = &Rollout<'a>> {
        once(&self.control_plane).chain(&self.pools)
    }

    /// The state of the cluster, or of its control plane or one of its pools.
    pub fn state_of(&self, id: &ObjectId) -> Option<&Rollout<'a>> {
        let pool = || {
            let at = self.pools.binary_search_by_key(&id, |pool| &pool.facts.id);
            self.pools.get(at.ok()?)
        };
        [&self.whole, &self.control_plane]
            .into_iter()
            .find(|state| state.facts.id == *id)
            .or_else(pool)
    }

    /// The member that best explains the cluster's activity, or the cluster where none does.
    pub fn culprit(&self) -> &Rollout<'a> {
        let alike = self
            .members()
            .filter(|member| member.activity == self.whole.activity && !member.queued)
            .min_by_key(|member| member.motion != self.whole.motion);
        alike
            .or_else(|| self.members().find(|member| member.queued))
            .or(Some(&self.whole).filter(|whole| whole.activity.is_between_versions()))
            .unwrap_or(&self.control_plane)
    }

    /// The topology's entry for one of its pools.
    pub fn entry_of(&self, pool: &Facts) -> Option<&'a TopologyEntry> {
        let entries: &HashMap<EntryKey, &'a TopologyEntry> = &self.entries;
        entries.get(&pool.entry_key()?).copied()
    }

    /// What the cluster and its members say would hold up an upgrade to `to`, if that is known.
    pub fn obstacles(&self, to: Option<&Version>) -> Vec<(&'a Facts, &'a str)> {
        let lowest = self.control_plane.runs.first();
        let same_minor = to
            .zip(lowest)
            .and_then(|(to, runs)| to.minors_ahead_of(runs))
            == Some(0);
        let whole = Some(&self.whole).filter(|whole| whole.facts.id != self.control_plane.facts.id);
        let of = |state: &Rollout<'a>| {
            let facts = state.facts;
            let obstacles = facts
                .machine_group()
                .into_iter()
                .flat_map(|group| &group.obstacles);
            obstacles
                .filter(move |obstacle| !(obstacle.minor_only && same_minor))
                .map(move |obstacle| (facts, &*obstacle.text))
        };
        // A machine joins with the version that it was made for, which the cluster is about to leave.
        let unjoined = self
            .pools
            .iter()
            .filter(|pool| pool.activity == Activity::Provisioning && !pool.machines.is_empty())
            .filter(|_| self.control_plane.activity != Activity::Provisioning)
            .map(|pool| {
                (
                    pool.facts,
                    "its first machine has not joined yet, and may then never",
                )
            });
        whole
            .into_iter()
            .chain(self.members())
            .flat_map(of)
            .chain(unjoined)
            .collect()
    }
}

impl<'a> View<'a> {
    pub fn cluster(&self, cluster: &'a Facts) -> ClusterRollout<'a> {
        self.cluster_with(cluster, self.pools_of(cluster))
    }

    /// As much of `cluster` as an edit of `member` has to do with. Outside a topology, a pool that
    /// has a version of its own is not concerned with its siblings, so they are left out.
    pub fn cluster_around(&self, cluster: &'a Facts, member: &Facts) -> ClusterRollout<'a> {
        let has_version = |facts: &Facts| {
            facts
                .machine_group()
                .is_some_and(|group| group.asked.is_some())
        };
        let is_topology = has_version(cluster) && cluster.kind.version.running.is_empty();
        let stored = self.get(&member.id);
        match stored.filter(|pool| pool.role() == Role::Pool && has_version(pool) && !is_topology) {
            Some(pool) => self.cluster_with(cluster, vec![pool]),
            None => self.cluster(cluster),
        }
    }

    fn cluster_with(&self, cluster: &'a Facts, pools: Vec<&'a Facts>) -> ClusterRollout<'a> {
        let mut control_plane = self.own_state(
            self.control_plane_of(cluster).unwrap_or(cluster),
            Some(cluster),
            None,
        );
        let topology = self.asked(cluster, Some(cluster));
        if control_plane.facts.id != cluster.id {
            enqueue(&mut control_plane, topology.as_ref(), false);
        }
        finish_without_workers(&mut control_plane, || self.pools_of(cluster));
        let entries = cluster
            .machine_group()
            .into_iter()
            .flat_map(|group| &group.entries);
        let entries: HashMap<EntryKey, _> = entries.map(|entry| (entry.key(), entry)).collect();
        let pool_state = |pool: &'a Facts| {
            let mut state = self.own_state(pool, Some(cluster), Some(&control_plane));
            if let Some(entry) = pool.entry_key().and_then(|key| entries.get(&key)) {
                enqueue(&mut state, topology.as_ref(), entry.deferred);
            }
            state
        };
        let pools = pools.into_iter().map(pool_state).collect();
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
            entries,
        };
        self.mark_blocked_queue(&mut state);
        self.sum_up(&mut state, topology);
        state
    }

    /// The state of any cluster, control plane or pool. To see a whole cluster, use [`Self::cluster`].
    pub fn state(&self, facts: &'a Facts) -> Rollout<'a> {
        let facts = self.owning_group(facts);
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

    /// Members that are queued behind a waiting one count as waiting too. Otherwise their edits
    /// would be refused for ever.
    fn mark_blocked_queue(&self, state: &mut ClusterRollout<'a>) {
        if !state.members().any(|member| member.queued)
            || state.members().any(Rollout::is_under_way)
        {
            return;
        }
        let Some(cluster) = state.whole.facts.machine_group() else {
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
        let cause: Cow<str> = match (
            &cluster.waiting_reason,
            state.members().find(holds_the_turn),
        ) {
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
            .filter(|member| member.activity != Activity::Rolling)
            .filter_map(|member| member.progress.latest)
            .chain(done.filter_map(Rollout::handed_over))
            .max();
        let cluster = state.whole.facts;
        // A topology moves as one, so its progress is that of all its members.
        let moves_as_one = topology.is_some() && state.control_plane.facts.id != cluster.id;
        let own = cluster.machine_group().filter(|_| moves_as_one);
        let since = own.and_then(|own| own.since.or_else(|| self.asked_at(cluster)));
        let why_overdue = || self.why_overdue(cluster, since?.max(latest.or(since)?));
        let mut overdue = None;
        state.whole.activity = match state.control_plane.activity {
            Activity::Stalled => Activity::Stalled,
            _ if any(Activity::Upgrading) => Activity::Upgrading,
            _ if any(Activity::Stalled) => Activity::Stalled,
            // Between two turns nothing moves, and only the cluster has a clock.
            _ if state.members().any(|member| member.queued) => {
                let failure = own.and_then(|own| own.failure.as_deref());
                overdue = failure.map(Cow::Borrowed).or_else(why_overdue);
                if overdue.is_some() {
                    Activity::Stalled
                } else {
                    Activity::Upgrading
                }
            }
            _ if any(Activity::Waiting) => Activity::Waiting,
            // Every machine is done, but the platform is not, and may never be: it waits for a
            // hook, or misreads a kubelet's tag. So Nodes that join later do not prolong this.
            Activity::Settled if own.is_some_and(|own| own.upgrading) => {
                if since.is_some_and(|since| self.why_overdue(cluster, since).is_none()) {
                    Activity::Upgrading
                } else {
                    overdue = Some("its machines are done, but its platform says it is not".into());
                    Activity::Waiting
                }
            }
            _ if any(Activity::Rolling) => Activity::Rolling,
            Activity::Provisioning => Activity::Provisioning,
            _ if no_pool_has_run => Activity::Provisioning,
            _ if any(Activity::Scaling) || any(Activity::Provisioning) => Activity::Scaling,
            _ => Activity::Settled,
        };
        if state.whole.activity == Activity::Rolling {
            state.sum_up_same_version();
        }
        if !state.whole.activity.is_between_versions() {
            return;
        }

        let mut moving = state
            .members()
            .filter(|member| member.is_under_way())
            .peekable();
        let false_start = moving.peek().is_some() && moving.all(Rollout::accepts_fix);
        drop(moving);
        let culprit = state.culprit();
        let turned_down = culprit.turned_down;
        let (from, to, cause, mut progress) = (
            culprit.from.clone(),
            culprit.to.clone(),
            culprit.cause.clone(),
            culprit.progress,
        );
        if moves_as_one {
            let nodes = |member: &Rollout| {
                let replicas = member
                    .facts
                    .machine_group()
                    .and_then(|group| group.replicas)
                    .filter(|_| !member.running_unknown)?;
                let done = if member.activity.is_between_versions() || member.to != topology {
                    0
                } else {
                    replicas
                };
                let counted =
                    (member.progress.done).filter(|_| member.activity != Activity::Rolling);
                Some(counted.unwrap_or((done, replicas)))
            };
            let in_topology = once(&state.control_plane).chain(
                state
                    .pools
                    .iter()
                    .filter(|pool| state.entry_of(pool.facts).is_some()),
            );
            progress.done = in_topology.filter_map(nodes).reduce(add);
            progress.started = since.or(state
                .members()
                .filter_map(|member| member.progress.started)
                .min());
            progress.latest = latest.max(since);
        }
        let whole = &mut state.whole;
        (whole.false_start, whole.turned_down) = (false_start, turned_down);
        (whole.from, whole.to, whole.cause, whole.progress) = (
            from,
            topology.filter(|_| moves_as_one).or(to),
            overdue.or(cause),
            progress,
        );
    }
}

/// Part of a hosted cluster's upgrade needs nodes to run on, so with none it never ends. Once it has
/// stalled there, with the control plane itself done, it is as complete as it can be.
fn finish_without_workers<'a>(state: &mut Rollout, pools: impl Fn() -> Vec<&'a Facts>) {
    let has_nodes = |pool: &MachineGroup| pool.replicas > Some(0) || pool.current > Some(0);
    let done = state
        .facts
        .machine_group()
        .and_then(|group| group.hosted.as_ref());
    let done = done.filter(|done| state.to.as_ref().is_some_and(|to| to.is_met_by(done)));
    if let Some(done) = done
        && state.activity == Activity::Stalled
        && !pools()
            .iter()
            .filter_map(|pool| pool.machine_group())
            .any(has_nodes)
    {
        (state.activity, state.from, state.cause) = (Activity::Settled, None, None);
        (state.runs, state.progress) = (vec![done.clone()], Progress::default());
    }
}

/// Marks a member of a topology that has not been handed the topology's version yet.
fn enqueue(state: &mut Rollout, topology: Option<&Version>, deferred: bool) {
    let behind = topology
        .zip(state.to.as_ref())
        .is_some_and(|(topology, own)| !topology.is_met_by(own));
    if !behind || state.activity == Activity::Provisioning || state.activity.is_between_versions() {
        return;
    }
    state.from = std::mem::replace(&mut state.to, topology.cloned());
    (state.target_on_any_machine, state.progress) = (false, Progress::default());
    if deferred {
        state.still_rolls = state.activity == Activity::Rolling;
        (state.activity, state.cause) = (
            Activity::Waiting,
            Some("its upgrade is deferred in the topology".into()),
        );
    } else {
        (state.activity, state.queued) = (Activity::Upgrading, true);
    }
}
