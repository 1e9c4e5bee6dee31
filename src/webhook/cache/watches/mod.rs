//! Watching a changing set of kinds, whose CRDs may come and go.

mod rewind;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use super::health::{Health, Stale};
use super::reflector::{Reflector, Sink, WatchControl};
use crate::client::{ApiClient, Error, Resource, Selection};
use crate::engine::model::GroupKind;
use crate::engine::policy::GuardPolicy;

/// How often discovery is asked about the kinds that are not served. It needs no grant on CRDs.
const DISCOVERY_INTERVAL: Duration = Duration::from_secs(15);
/// The least time between rounds, however often they are asked for.
const PACE: Duration = Duration::from_millis(100);
/// A starting API server can deny, for a moment, a CRD that it has.
const REMOVAL_GRACE: Duration = Duration::from_secs(5);

/// A kind to watch.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WatchedKind {
    pub kind: GroupKind,
    pub selection: Selection,
}

/// The kinds to watch, each with its sink. A kind is read anew when its sink is replaced.
pub type Wanted = BTreeMap<WatchedKind, Arc<dyn Sink>>;

#[derive(Default)]
pub struct Watches {
    feeds: RwLock<BTreeMap<WatchedKind, Feed>>,
    ready: AtomicBool,
    nudge: Notify,
    control: Arc<WatchControl>,
    /// Since when etcd is behind the cache.
    rewound: Mutex<Option<Instant>>,
}

struct Feed {
    sink: Arc<dyn Sink>,
    health: Arc<Mutex<Health>>,
    /// Set from the kind's discovery until it is known to be gone.
    served: Option<(Resource, JoinHandle<()>)>,
    looked_up: bool,
}

/// One served kind, as seen from outside.
pub struct ServedKind {
    pub resource: Resource,
    pub stale: Option<Stale>,
    pub lists: u64,
}

impl Watches {
    /// Whether every kind has been read, found absent or given up on. It never goes back to false:
    /// an old cache that says so is of more use than no webhook.
    pub fn is_ready(&self) -> bool {
        self.ready.load(Ordering::Relaxed)
    }

    /// Asks for a round now, since the wanted or the served kinds seem to have changed.
    pub fn nudge(&self) {
        self.nudge.notify_one();
    }

    /// Where a kind is served, if it is watched.
    pub fn resource(&self, kind: &GroupKind) -> Option<Resource> {
        let feeds = self.feeds.read();
        let mut matching = feeds.iter().filter(|(subject, _)| subject.kind == *kind);
        matching.find_map(|(_, feed)| Some(feed.served.as_ref()?.0.clone()))
    }

    pub fn served(&self) -> Vec<ServedKind> {
        let rewound = self.rewound();
        let served = |feed: &Feed| {
            let health = feed.health.lock();
            Some(ServedKind {
                resource: feed.served.as_ref()?.0.clone(),
                stale: health.stale().or_else(|| rewound.clone()),
                lists: health.lists,
            })
        };
        self.feeds.read().values().filter_map(served).collect()
    }

    /// The served kinds whose caches may be out of date.
    pub fn stale(&self) -> Vec<(Resource, Stale)> {
        let rewound = self.rewound();
        let stale = |feed: &Feed| {
            let (resource, _) = feed.served.as_ref()?;
            let stale = feed.health.lock().stale().or_else(|| rewound.clone())?;
            Some((resource.clone(), stale))
        };
        self.feeds.read().values().filter_map(stale).collect()
    }

    /// Watches whatever `wanted` returns, for ever.
    pub async fn run(&self, cluster: ApiClient, wanted: impl FnMut() -> Wanted) {
        tokio::join!(
            self.keep_up(&cluster, wanted),
            self.notice_rewinds(&cluster)
        );
    }

    async fn keep_up(&self, cluster: &ApiClient, mut wanted: impl FnMut() -> Wanted) {
        let (mut next_discovery, mut up_since) = (Instant::now(), None);
        loop {
            // Looked at first: what has been read may add to what is wanted.
            let settled = self.all_settled(up_since);
            let grew = self.adopt(wanted());
            if settled && !grew && !self.ready.swap(true, Ordering::Relaxed) {
                tracing::info!(kinds = self.served().len(), "cache is filled");
            }
            if Instant::now() >= next_discovery {
                let listed = cluster.all_kinds().await;
                let is_up = listed.is_ok();
                up_since = is_up.then(|| up_since.unwrap_or_else(Instant::now));
                let listed = listed.unwrap_or_default();
                // Only a kind's own group can say for sure that it is gone.
                let is_due = |kind: &GroupKind, feed: &Feed| {
                    listed.contains(kind) || !feed.is_known_absent()
                };
                self.discover(cluster, is_due).await;
                let is_calm = is_up && self.is_ready();
                next_discovery = Instant::now()
                    + if is_calm {
                        DISCOVERY_INTERVAL
                    } else {
                        PACE * 10
                    };
            } else {
                self.discover(cluster, |_, feed| !feed.looked_up).await;
            }
            sleep(PACE).await;
            let rest = next_discovery.saturating_duration_since(Instant::now());
            if self.is_ready() && timeout(rest, self.nudge.notified()).await.is_ok() {
                next_discovery = Instant::now();
            }
        }
    }

    /// Without the policies, not even the mode is known.
    fn all_settled(&self, up_since: Option<Instant>) -> bool {
        self.feeds.read().iter().all(|(subject, feed)| {
            let essential = subject.kind.group == GuardPolicy::GROUP;
            feed.health.lock().is_settled(up_since, essential)
        })
    }

    /// Returns whether there is something new to read.
    fn adopt(&self, wanted: Wanted) -> bool {
        let mut feeds = self.feeds.write();
        feeds.retain(|subject, feed| match wanted.get(subject) {
            Some(sink) => Arc::ptr_eq(sink, &feed.sink),
            None => {
                feed.forget();
                false
            }
        });
        let kept = feeds.len();
        for (subject, sink) in wanted {
            feeds.entry(subject).or_insert_with(|| Feed {
                sink,
                health: Arc::default(),
                served: None,
                looked_up: false,
            });
        }
        feeds.len() > kept
    }

    /// Looks up those of the kinds that nothing watches for which `is_due` holds.
    async fn discover(&self, cluster: &ApiClient, is_due: impl Fn(&GroupKind, &Feed) -> bool) {
        let is_pending =
            |subject: &WatchedKind, feed: &Feed| !feed.is_running() && is_due(&subject.kind, feed);
        let groups: BTreeSet<_> = (self.feeds.read().iter())
            .filter(|(subject, feed)| is_pending(subject, feed))
            .map(|(subject, _)| subject.kind.group.clone())
            .collect();
        for group in groups {
            let served = cluster.discover_group(&group).await;
            for (subject, feed) in self.feeds.write().iter_mut() {
                if subject.kind.group == group && is_pending(subject, feed) {
                    feed.discovered(cluster, &self.control, subject, served.as_deref());
                }
            }
        }
    }
}

impl Feed {
    fn is_running(&self) -> bool {
        self.served
            .as_ref()
            .is_some_and(|(_, task)| !task.is_finished())
    }

    fn is_known_absent(&self) -> bool {
        self.looked_up && self.served.is_none() && self.health.lock().stale().is_none()
    }

    fn discovered(
        &mut self,
        cluster: &ApiClient,
        control: &Arc<WatchControl>,
        subject: &WatchedKind,
        served: Result<&[Resource], &Error>,
    ) {
        self.looked_up = true;
        match served.map(|served| {
            served
                .iter()
                .find(|resource| resource.kind == subject.kind.kind)
        }) {
            Ok(Some(resource)) => self.start(cluster, control, subject, resource),
            Ok(None) => self.absent(),
            Err(error) => {
                if self.health.lock().failed(error) {
                    tracing::warn!(kind = %subject.kind.kind, %error, "cannot look for a kind");
                }
            }
        }
    }

    fn start(
        &mut self,
        cluster: &ApiClient,
        control: &Arc<WatchControl>,
        subject: &WatchedKind,
        resource: &Resource,
    ) {
        tracing::info!(%resource, version = resource.version, "watching");
        self.health.lock().loading("it is still being read");
        let cluster = cluster.clone().hanging_up();
        let reflector = Reflector {
            cluster: match self.sink.reads_managed_fields() {
                true => cluster.keeping_managed_fields(),
                false => cluster,
            },
            resource: resource.clone(),
            selection: subject.selection.clone(),
            sink: self.sink.clone(),
            health: self.health.clone(),
            control: control.clone(),
        };
        self.served = Some((resource.clone(), tokio::spawn(reflector.run())));
    }

    fn absent(&mut self) {
        if let Some((resource, _)) = &self.served {
            if self
                .health
                .lock()
                .stale()
                .is_some_and(|stale| stale.age < REMOVAL_GRACE)
            {
                return;
            }
            tracing::info!(%resource, "no longer served");
            self.forget();
        }
        self.health.lock().current();
    }

    fn forget(&mut self) {
        self.stop();
        self.sink.retain(&HashSet::new());
    }

    fn stop(&mut self) {
        if let Some((_, task)) = self.served.take() {
            task.abort();
        }
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.stop();
    }
}
