//! Noticing that etcd was restored under an API server that kept running. No watch breaks then,
//! and the only sign is that the cluster's revision is lower than one that the cache has seen.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{Feed, WatchedKind, Watches};
use crate::client::{ApiClient, Selection};
use crate::webhook::cache::health::Stale;

const INTERVAL: Duration = Duration::from_secs(20);

impl Watches {
    pub(super) async fn notice_rewinds(&self, cluster: &ApiClient) {
        loop {
            sleep(INTERVAL).await;
            match self.is_ahead(cluster).await {
                Some(true) => {
                    tracing::warn!(
                        "etcd has gone back in time; restart the API servers, if that has not been done since its restore"
                    );
                    self.rewound.lock().get_or_insert_with(Instant::now);
                    self.control.list_again();
                }
                Some(false) => *self.rewound.lock() = None,
                None => {}
            }
        }
    }

    /// An API server that was not restarted can replay the lost events after a new list, so the
    /// cache counts as stale until a check has passed.
    pub(super) fn rewound(&self) -> Option<Stale> {
        Some(Stale {
            age: (*self.rewound.lock())?.elapsed(),
            cause: "etcd was restored".to_owned(),
            unread: false,
            forbidden: false,
        })
    }

    /// Asks about the kind that has come furthest, since revisions compare only within one kind.
    async fn is_ahead(&self, cluster: &ApiClient) -> Option<bool> {
        let reached = |(subject, feed): (&WatchedKind, &Feed)| {
            let (resource, _) = feed.served.as_ref()?;
            let health = feed.health.lock();
            let revision = health.revision.filter(|_| health.stale().is_none())?;
            Some((revision, resource.clone(), subject.selection.fields.clone()))
        };
        let (seen, resource, fields) = (self.feeds.read().iter().filter_map(reached))
            .max_by_key(|(revision, ..)| *revision)?;
        // A list of one name in one namespace costs etcd the lookup of one key.
        let one_name = Selection {
            namespace: Some("default".to_owned()),
            labels: None,
            fields: fields.or_else(|| Some("metadata.name=upgrade-guard".to_owned())),
        };
        let current = cluster.list(&resource, &one_name, drop).await.ok()?;
        Some(current.parse::<u64>().ok()? < seen)
    }
}
