//! What each cluster runs, kept between decisions, so that a rule about the whole fleet does not
//! work out every cluster for each edit. Only what has changed since the last use is redone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use smol_str::SmolStr;

use super::View;
use crate::engine::facts::Facts;
use crate::engine::facts::evidence::Evidence;
use crate::engine::model::{ObjectId, Version};
use crate::engine::policy::GuardPolicy;
use crate::engine::profile::Role;

/// After this many changes with no use between them, it is cheaper to start again.
const MOST_CHANGES: usize = 2048;

/// A cluster, or a pool or control plane that has none.
#[derive(Clone, Debug)]
pub struct ClusterSummary {
    pub id: ObjectId,
    pub class: Option<ClassSummary>,
    pub groups: Box<[GroupSummary]>,
    pub slots: Option<TakenSlots>,
}

/// What a busy cluster takes of each `clustersAtOnce` that covers it.
#[derive(Clone, Debug)]
pub struct TakenSlots {
    /// The name that it counts under, and what it is doing.
    pub cluster: String,
    pub doing: String,
    pub policies: BTreeSet<SmolStr>,
}

#[derive(Clone, Debug)]
pub struct ClassSummary {
    pub id: ObjectId,
    /// The label that `rotate` gives to all copies with the same edit.
    pub edit: Option<SmolStr>,
    pub created: Option<Timestamp>,
}

/// A control plane or a pool.
#[derive(Clone, Debug)]
pub struct GroupSummary {
    pub id: ObjectId,
    pub is_pool: bool,
    /// The names of the policies that are its stages.
    pub stages: Box<[SmolStr]>,
    pub phase: Phase,
    /// The lowest version that it runs, and the one that it asks for.
    pub runs: Option<Version>,
    pub asks: Option<Version>,
    pub digest: Option<SmolStr>,
    pub created: Option<Timestamp>,
    /// When its last rollout ended.
    pub arrived: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    AtRest,
    /// It has a rollout to do, but nothing moves until somebody acts.
    Waiting,
    /// It has machines to replace, or a controller has not seen its latest spec yet.
    Moving,
    Stalled,
}

#[derive(Clone, Debug, Default)]
pub struct Summaries {
    clusters: BTreeMap<ObjectId, Arc<ClusterSummary>>,
    /// Those with a group that is not at rest. Only their summaries change with time alone.
    unsettled: BTreeSet<ObjectId>,
}

impl Summaries {
    pub fn all(&self) -> impl Iterator<Item = &ClusterSummary> {
        self.clusters.values().map(AsRef::as_ref)
    }

    pub fn unsettled(&self) -> impl Iterator<Item = &ClusterSummary> {
        self.unsettled.iter().map(|id| &*self.clusters[id])
    }

    fn set(&mut self, id: &ObjectId, summary: Option<ClusterSummary>) {
        self.unsettled.remove(id);
        let Some(summary) = summary else {
            return drop(self.clusters.remove(id));
        };
        let mut groups = summary.groups.iter();
        if summary.slots.is_some() || groups.any(|group| group.phase != Phase::AtRest) {
            self.unsettled.insert(id.clone());
        }
        self.clusters.insert(id.clone(), Arc::new(summary));
    }
}

/// Empty until a rule first asks.
#[derive(Debug, Default)]
pub(super) struct KeptSummaries(Mutex<Option<Kept>>);

#[derive(Clone, Debug)]
struct Kept {
    summaries: Arc<Summaries>,
    /// What they were worked out under. Objects give their times in whole seconds.
    policies: Vec<Arc<GuardPolicy>>,
    second: i64,
    /// The objects that have been added or removed since. An update is both.
    changed: Vec<Arc<Facts>>,
}

impl Clone for KeptSummaries {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.0.lock().clone()))
    }
}

impl KeptSummaries {
    pub(super) fn note_change(&mut self, facts: &Arc<Facts>) {
        let kept = self.0.get_mut();
        kept.take_if(|kept| kept.changed.len() >= MOST_CHANGES);
        if let Some(kept) = kept {
            kept.changed.push(facts.clone());
        }
    }
}

impl<'a> View<'a> {
    /// Of the stored fleet, without what was read afresh for one edit. Every caller has to give
    /// the same `summarize`.
    pub fn summaries(
        &self,
        summarize: fn(&View<'a>, &'a Facts) -> ClusterSummary,
    ) -> Arc<Summaries> {
        let view = View::new(self.fleet, self.policy, self.now);
        let (policies, second) = (self.policy.policies(), self.now.as_second());
        let mut slot = self.fleet.summaries.0.lock();
        let is_current = |kept: &Kept| {
            let is_namespace =
                |facts: &Arc<Facts>| matches!(facts.evidence(), Some(Evidence::Namespace(_)));
            kept.policies
                .iter()
                .map(Arc::as_ptr)
                .eq(policies.iter().map(Arc::as_ptr))
                && !kept.changed.iter().any(is_namespace)
        };
        let (mut summaries, outdated) = match slot.take().filter(is_current) {
            Some(kept) => {
                let mut outdated = BTreeSet::new();
                for facts in &kept.changed {
                    outdated.extend(view.summaries_with(facts));
                }
                if kept.second != second {
                    outdated.extend(kept.summaries.unsettled.iter().cloned());
                }
                (kept.summaries, outdated)
            }
            None => {
                let groups = self
                    .fleet
                    .iter()
                    .filter(|facts| facts.machine_group().is_some());
                (
                    Arc::default(),
                    groups.map(|facts| facts.id.clone()).collect(),
                )
            }
        };
        for id in outdated {
            let root = view.get(&id).filter(|facts| view.has_summary(facts));
            Arc::make_mut(&mut summaries).set(&id, root.map(|facts| summarize(&view, facts)));
        }
        *slot = Some(Kept {
            summaries: summaries.clone(),
            policies: policies.to_vec(),
            second,
            changed: Vec::new(),
        });
        summaries
    }

    fn has_summary(&self, facts: &Facts) -> bool {
        let is_cluster = facts.role() == Role::Cluster && !facts.marked.foreign;
        !facts.marked.deleting && (is_cluster || self.is_stray(facts))
    }

    /// The objects whose summary may depend on `facts`. A cluster that comes or goes decides
    /// whether its members have summaries of their own, and a class or a Node is shared.
    fn summaries_with(&self, facts: &Facts) -> Vec<ObjectId> {
        let mut found = vec![facts, self.owning_group(facts)];
        found.extend(self.cluster_of(facts));
        match facts.role() {
            Role::Cluster => {
                found.extend(self.control_plane_of(facts));
                found.extend(self.pools_of(facts));
                let local = self.fleet.local_pools.iter().filter(|_| facts.kind.local);
                found.extend(local.filter_map(|id| self.get(id)));
            }
            Role::Class => found.extend(self.referrers(&facts.id)),
            Role::Evidence => found.extend(self.local_cluster()),
            _ => {}
        }
        found.into_iter().map(|facts| facts.id.clone()).collect()
    }
}
