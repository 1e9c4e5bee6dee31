//! The facts of every object, indexed so that no question about one of them needs a scan.
//!
//! ```text
//! class ◀── cluster ──▶ control plane ◀── machine
//!   │          ▲              │
//!   │          └── pool ◀─────┼────────── machine
//!   ▼               ▼         ▼
//!  template      template  template
//! ```
//!
//! An arrow is a link in an object's facts; the fleet adds the way back. A [`View`] reads both at
//! one moment.

mod by_id;
mod local;
mod nodes;
mod reservation;
mod settings;
mod summaries;
mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::engine::facts::evidence::Evidence;
use crate::engine::facts::{Facts, Relation};
use crate::engine::model::{GroupKind, ObjectId};
use crate::engine::profile::{KindProfile, Role};
use by_id::ById;
use nodes::NodeIndex;
pub use reservation::{Reservation, StoredId};
use summaries::KeptSummaries;
pub use summaries::{ClassSummary, ClusterSummary, GroupSummary, Phase, Summaries, TakenSlots};
pub use view::View;

#[derive(Clone, Debug, Default)]
pub struct Fleet {
    objects: HashSet<ById>,
    /// Apart from the rest, so that it can be listed without them.
    evidence: BTreeMap<ObjectId, Arc<Facts>>,
    /// Who links to each object, in order of identity. The object itself may not exist.
    referrers: HashMap<ObjectId, BTreeSet<ById>>,
    /// The clusters whose kind says that they are the one that stores them.
    local_clusters: BTreeSet<ObjectId>,
    /// The pools that belong to that cluster without naming it.
    local_pools: BTreeSet<ObjectId>,
    nodes: NodeIndex,
    kinds: BTreeSet<GroupKind>,
    linked_kinds: BTreeSet<GroupKind>,
    summaries: KeptSummaries,
    /// As a command has read them. The webhook reads them anew for each edit that needs a slot.
    pub reservations: Vec<Reservation>,
}

impl Fleet {
    /// Adds an object, or replaces what was known of it.
    pub fn insert(&mut self, mut facts: Facts) {
        self.share(&mut facts.id);
        facts.links.iter_mut().for_each(|(_, id)| self.share(id));
        self.remove(&facts.id);
        self.mark_listed(&facts.id.kind);
        let facts = Arc::new(facts);
        self.summaries.note_change(&facts);
        // Namespaces are many, and only ever looked up by name.
        let is_namespace = matches!(facts.evidence(), Some(Evidence::Namespace(_)));
        if facts.role() == Role::Evidence && !is_namespace {
            self.evidence.insert(facts.id.clone(), facts.clone());
            return self.index_node(&facts);
        }
        for (relation, target) in &facts.links {
            let referrers = self.referrers.entry(target.clone()).or_default();
            referrers.insert(ById(facts.clone()));
            if matches!(relation, Relation::ControlPlane | Relation::Template(_))
                && !self.linked_kinds.contains(&target.kind)
            {
                self.linked_kinds.insert(target.kind.clone());
            }
        }
        if facts.kind.local {
            let local = if facts.role() == Role::Cluster {
                &mut self.local_clusters
            } else {
                &mut self.local_pools
            };
            local.insert(facts.id.clone());
        }
        self.objects.insert(ById(facts.clone()));
        self.index_node(&facts);
    }

    pub fn remove(&mut self, id: &ObjectId) {
        if let Some(facts) = self.evidence.remove(id) {
            self.summaries.note_change(&facts);
            self.forget_node(&facts);
        }
        let Some(ById(facts)) = self.objects.take(id) else {
            return;
        };
        self.summaries.note_change(&facts);
        for (_, target) in &facts.links {
            let Some(referrers) = self.referrers.get_mut(target) else {
                continue;
            };
            referrers.remove(id);
            if referrers.is_empty() {
                self.referrers.remove(target);
            }
        }
        self.forget_node(&facts);
        self.local_clusters.remove(id);
        self.local_pools.remove(id);
    }

    /// Removes the objects that `keep` rejects.
    pub fn retain(&mut self, mut keep: impl FnMut(&ObjectId) -> bool) {
        let gone: Vec<_> = self
            .iter()
            .map(|facts| &facts.id)
            .filter(|id| !keep(id))
            .cloned()
            .collect();
        gone.iter().for_each(|id| self.remove(id));
    }

    /// Records that every object of `kind` was read, even if there is none.
    pub fn mark_listed(&mut self, kind: &GroupKind) {
        if !self.kinds.contains(kind) {
            self.kinds.insert(kind.clone());
        }
    }

    /// Whether an absent object of this kind is missing, and not merely left out of a dump.
    pub fn has_listed(&self, kind: &GroupKind) -> bool {
        self.kinds.contains(kind)
    }

    pub fn get(&self, id: &ObjectId) -> Option<&Facts> {
        self.objects
            .get(id)
            .map(|found| &found.0)
            .or_else(|| self.evidence.get(id))
            .map(Arc::as_ref)
    }

    /// Every object, in no order.
    pub fn iter(&self) -> impl Iterator<Item = &Facts> {
        self.objects
            .iter()
            .map(|found| &found.0)
            .chain(self.evidence.values())
            .map(Arc::as_ref)
    }

    /// The kinds that objects have named as their control plane or template.
    pub fn linked_kinds(&self) -> &BTreeSet<GroupKind> {
        &self.linked_kinds
    }

    /// The identity behind a request that names only a resource, as one for `/scale` does.
    pub fn identify(
        &self,
        kind: &KindProfile,
        resource: &str,
        namespace: &str,
        name: &str,
    ) -> ObjectId {
        let singular = resource.strip_suffix('s').unwrap_or(resource);
        let seen = || {
            self.kinds
                .iter()
                .find(|seen| seen.group == kind.group && seen.kind.eq_ignore_ascii_case(singular))
        };
        let named = || GroupKind {
            group: kind.group.clone(),
            kind: kind.kind.clone(),
        };
        ObjectId::new(
            kind.is_open_ended()
                .then(seen)
                .flatten()
                .cloned()
                .unwrap_or_else(named),
            namespace,
            name,
        )
    }

    /// Swaps `id` for the fleet's own copy of it, so that each identity is in memory once.
    fn share(&self, id: &mut ObjectId) {
        let linked = || self.referrers.get_key_value(id).map(|(known, _)| known);
        if let Some(known) = self.get(id).map(|facts| &facts.id).or_else(linked) {
            *id = known.clone();
        }
    }
}
