//! Following a changing set of kinds, whose CRDs may come and go.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use super::follow::{Follower, Sink};
use super::health::{Health, Stale};
use crate::client::{ApiClient, Error, Resource, Selection};
use crate::engine::model::GroupKind;

/// How often discovery is asked about the kinds that are not served. It needs no grant on CRDs.
const DISCOVERY_INTERVAL: Duration = Duration::from_secs(5);
/// The least time between rounds, however often they are asked for.
const PACE: Duration = Duration::from_millis(100);
/// A starting API server can deny, for a moment, a CRD that it has.
const REMOVAL_GRACE: Duration = Duration::from_secs(5);

/// A kind to follow.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    pub kind: GroupKind,
    pub selection: Selection,
}

/// The kinds to follow, each with its sink. A kind is read anew when its sink is replaced.
pub type Wanted = BTreeMap<Subject, Arc<dyn Sink>>;

#[derive(Default)]
pub struct Watches {
    feeds: RwLock<BTreeMap<Subject, Feed>>,
    ready: AtomicBool,
    nudge: Notify,
}

struct Feed {
    sink: Arc<dyn Sink>,
    health: Arc<Mutex<Health>>,
    /// Set from the kind's discovery until it is known to be gone.
    served: Option<(Resource, JoinHandle<()>)>,
    looked_up: bool,
}

/// One served kind, as seen from outside.
pub struct Followed {
    pub resource: Resource,
    pub stale: Option<Stale>,
    pub lists: u64,
}

impl Watches {
    /// Whether every kind has been read, found absent or refused. It never goes back to false:
    /// an old cache that says so is of more use than no webhook.
    pub fn is_ready(&self) -> bool {
        self.ready.load(Ordering::Relaxed)
    }

    /// Asks for a round now, since the wanted or the served kinds seem to have changed.
    pub fn nudge(&self) {
        self.nudge.notify_one();
    }

    /// Where a kind is served, if it is followed.
    pub fn resource(&self, kind: &GroupKind) -> Option<Resource> {
        let feeds = self.feeds.read();
        let mut matching = feeds.iter().filter(|(it, _)| it.kind == *kind);
        matching.find_map(|(_, feed)| Some(feed.served.as_ref()?.0.clone()))
    }

    pub fn followed(&self) -> Vec<Followed> {
        self.feeds
            .read()
            .values()
            .filter_map(Feed::followed)
            .collect()
    }

    /// The served kinds whose caches may be out of date.
    pub fn stale(&self) -> Vec<(Resource, Stale)> {
        let stale = |feed: &Feed| {
            let stale = feed.health.lock().stale()?;
            Some((feed.served.as_ref()?.0.clone(), stale))
        };
        self.feeds.read().values().filter_map(stale).collect()
    }

    /// Follows whatever `wanted` returns, for ever.
    pub async fn run(&self, cluster: ApiClient, mut wanted: impl FnMut() -> Wanted) {
        let mut next_discovery = Instant::now();
        loop {
            // Looked at first: what has been read may add to what is wanted.
            let answered = self.all_answered();
            let grew = self.adopt(wanted());
            if answered && !grew && !self.ready.swap(true, Ordering::Relaxed) {
                tracing::info!(kinds = self.followed().len(), "cache is filled");
            }
            let due = Instant::now() >= next_discovery;
            let reached = self.discover(&cluster, due).await;
            if due {
                let pause = if reached {
                    DISCOVERY_INTERVAL
                } else {
                    PACE * 10
                };
                next_discovery = Instant::now() + pause;
            }
            sleep(PACE).await;
            let rest = next_discovery.saturating_duration_since(Instant::now());
            if self.is_ready() && timeout(rest, self.nudge.notified()).await.is_ok() {
                next_discovery = Instant::now();
            }
        }
    }

    fn all_answered(&self) -> bool {
        self.feeds
            .read()
            .values()
            .all(|feed| feed.health.lock().is_answered())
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

    /// Looks up the kinds that nothing follows: the new ones, and when `due` all of them.
    /// Returns whether the API server answered.
    async fn discover(&self, cluster: &ApiClient, due: bool) -> bool {
        let is_pending = |feed: &Feed| !feed.is_running() && (due || !feed.looked_up);
        let groups: BTreeSet<_> = {
            let feeds = self.feeds.read();
            let pending = feeds.iter().filter(|(_, feed)| is_pending(feed));
            pending
                .map(|(subject, _)| subject.kind.group.clone())
                .collect()
        };
        let mut reached = true;
        for group in groups {
            let served = cluster.discover_group(&group).await;
            reached &= served.is_ok();
            for (subject, feed) in self.feeds.write().iter_mut() {
                if subject.kind.group == group && is_pending(feed) {
                    feed.discovered(cluster, subject, served.as_deref());
                }
            }
        }
        reached
    }
}

impl Feed {
    fn is_running(&self) -> bool {
        self.served
            .as_ref()
            .is_some_and(|(_, task)| !task.is_finished())
    }

    fn followed(&self) -> Option<Followed> {
        let health = self.health.lock();
        Some(Followed {
            resource: self.served.as_ref()?.0.clone(),
            stale: health.stale(),
            lists: health.lists,
        })
    }

    fn discovered(
        &mut self,
        cluster: &ApiClient,
        subject: &Subject,
        served: Result<&[Resource], &Error>,
    ) {
        self.looked_up = true;
        match served.map(|served| served.iter().find(|it| it.kind == subject.kind.kind)) {
            Ok(Some(resource)) => self.follow(cluster, subject, resource),
            Ok(None) => self.absent(),
            Err(error) => {
                if self.health.lock().failed(error) {
                    tracing::warn!(kind = %subject.kind.kind, %error, "cannot look for a kind");
                }
            }
        }
    }

    fn follow(&mut self, cluster: &ApiClient, subject: &Subject, resource: &Resource) {
        tracing::info!(%resource, version = resource.version, "following");
        self.health.lock().loading();
        let follower = Follower {
            cluster: cluster.clone(),
            resource: resource.clone(),
            selection: subject.selection.clone(),
            sink: self.sink.clone(),
            health: self.health.clone(),
        };
        self.served = Some((resource.clone(), tokio::spawn(follower.run())));
    }

    fn absent(&mut self) {
        if let Some((resource, _)) = &self.served {
            if self
                .health
                .lock()
                .stale()
                .is_some_and(|it| it.age < REMOVAL_GRACE)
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
