//! The fleet and the policy, kept current by watches.
//!
//! ```text
//! GuardPolicies ─▶ profiles ─▶ kinds to watch  ─▶ objects ─▶ facts ─▶ fleet
//!                                   ▲                                   │
//!                                   └── the kinds that it names ────────┘
//! ```

mod health;
mod metrics;
mod policies;
mod reflector;
mod transitions;
mod watches;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use parking_lot::{
    MappedRwLockWriteGuard, RwLock, RwLockReadGuard, RwLockUpgradableReadGuard, RwLockWriteGuard,
};
use prometheus_client::metrics::counter::Counter;
use serde_json::Value;
use tokio::task::block_in_place;

use crate::client::{ApiClient, Selection};
use crate::engine::facts::Facts;
use crate::engine::fleet::Fleet;
use crate::engine::model::{GroupKind, ObjectId};
use crate::engine::policy::GuardPolicy;
use crate::engine::profile::{KindProfile, Role};
use crate::engine::topology::TopologyInput;
pub use metrics::CacheMetrics;
pub use policies::Policies;
use reflector::{Name, Sink};
use transitions::InstalledTransitions;
use watches::{Wanted, WatchedKind, Watches};

pub struct Cache {
    pub policies: Arc<Policies>,
    pub transitions: InstalledTransitions,
    pub watches: Watches,
    fleet: RwLock<Arc<Fleet>>,
    unreadable: Counter,
}

/// Puts one kind's objects into the fleet.
struct KindSink {
    cache: Arc<Cache>,
    profile: Arc<KindProfile>,
    kind: GroupKind,
}

type KindSinks = BTreeMap<WatchedKind, Arc<KindSink>>;

impl Cache {
    /// `unreadable` counts the objects that their profile cannot read.
    pub fn new(fleet: Fleet, policies: Policies, unreadable: Counter) -> Arc<Self> {
        Arc::new(Self {
            policies: Arc::new(policies),
            transitions: InstalledTransitions::default(),
            watches: Watches::default(),
            fleet: RwLock::new(fleet.into()),
            unreadable,
        })
    }

    /// Holding this stops the watches, and behind them every review: keep it for one quick decision.
    pub fn fleet(&self) -> RwLockReadGuard<'_, Arc<Fleet>> {
        self.fleet.read()
    }

    /// The fleet as it is now, for slow work. It stops nobody, but the next write copies the indexes.
    pub fn snapshot(&self) -> Arc<Fleet> {
        self.fleet().clone()
    }

    fn fleet_mut(&self) -> MappedRwLockWriteGuard<'_, Fleet> {
        let shared = self.fleet.upgradable_read();
        // Reviews go on reading while the copy is made.
        let copy =
            (Arc::strong_count(&shared) > 1).then(|| block_in_place(|| Fleet::clone(&shared)));
        let mut fleet = RwLockUpgradableReadGuard::upgrade(shared);
        if let Some(copy) = copy {
            *fleet = Arc::new(copy);
        }
        RwLockWriteGuard::map(fleet, Arc::make_mut)
    }

    /// Watches the cluster for ever, and with `its_policies` its GuardPolicies too.
    pub async fn run(self: Arc<Self>, cluster: ApiClient, its_policies: bool) {
        let mut sinks = KindSinks::new();
        let wanted = || {
            sinks = self.kind_sinks(&sinks);
            let erased = |(subject, sink): (&WatchedKind, &Arc<KindSink>)| {
                (subject.clone(), sink.clone() as _)
            };
            let mut wanted: Wanted = sinks.iter().map(erased).collect();
            if its_policies {
                let subject = WatchedKind {
                    kind: GroupKind::new(GuardPolicy::GROUP, GuardPolicy::KIND),
                    selection: Selection::default(),
                };
                wanted.insert(subject, self.policies.clone());
            }
            wanted
        };
        let mut policy_changes = self.policies.subscribe();
        let heed_policies = async {
            while policy_changes.changed().await.is_ok() {
                self.watches.nudge();
            }
        };
        let rules = self.transitions.keep_current(&cluster, &self.policies);
        tokio::join!(
            self.watches.run(cluster.clone(), wanted),
            heed_policies,
            rules
        );
    }

    /// A sink for each kind that has a profile. One whose profile is unchanged is kept.
    fn kind_sinks(self: &Arc<Self>, known: &KindSinks) -> KindSinks {
        let policy = self.policies.in_force();
        let profiles = policy.profiles();
        let named = profiles
            .kinds()
            .iter()
            .filter(|profile| !profile.is_open_ended());
        let named = named.map(|profile| GroupKind::new(&profile.group, &profile.kind));
        let linked = self.fleet().linked_kinds().clone();
        let with_sink = |kind: GroupKind| {
            let profile = profiles.kind(&kind.group, &kind.kind)?.clone();
            let selection = Selection {
                namespace: None,
                labels: profile.label_selector.clone(),
                fields: profile.field_selector.clone(),
            };
            let subject = WatchedKind {
                kind: kind.clone(),
                selection,
            };
            let sink = match known.get(&subject) {
                Some(sink) if Arc::ptr_eq(&sink.profile, &profile) => sink.clone(),
                _ => Arc::new(KindSink {
                    cache: self.clone(),
                    profile,
                    kind,
                }),
            };
            Some((subject, sink))
        };
        named.chain(linked).filter_map(with_sink).collect()
    }
}

impl Sink for KindSink {
    /// The write that asked for a version times an upgrade that no status does.
    fn reads_managed_fields(&self) -> bool {
        !self.profile.edits.version.is_empty()
    }

    fn insert(&self, object: &Value) {
        let mut facts = Facts::read(&self.profile, object);
        if let Some(cause) = &facts.unreadable {
            self.cache.unreadable.inc();
            let known = self
                .cache
                .fleet()
                .get(&facts.id)
                .is_some_and(|known| known.unreadable.is_some());
            if !known {
                tracing::warn!(object = %facts.id, %cause, "cannot read an object");
            }
        }
        let mut fleet = self.cache.fleet_mut();
        // A review that needs the content of any other template reads it from the API server.
        let is_used = || TopologyInput::is_claimed(object) || fleet.is_in_class(&facts.id);
        let is_large = facts
            .topology_input
            .as_ref()
            .is_some_and(TopologyInput::is_large);
        if facts.role() == Role::Template && (is_large || !is_used()) {
            facts.topology_input = None;
        }
        facts.generated = None;
        let known = fleet.linked_kinds().len();
        fleet.insert(facts);
        if fleet.linked_kinds().len() > known {
            self.cache.watches.nudge();
        }
    }

    fn remove(&self, (namespace, name): &Name) {
        let id = ObjectId::new(self.kind.clone(), namespace, name);
        self.cache.fleet_mut().remove(&id);
    }

    fn retain(&self, existing: &HashSet<Name>) {
        let exists = |id: &ObjectId| existing.contains(&(id.namespace.clone(), id.name.clone()));
        let mut fleet = self.cache.fleet_mut();
        fleet.retain(|id| id.kind != self.kind || exists(id));
        fleet.mark_listed(&self.kind);
    }
}
