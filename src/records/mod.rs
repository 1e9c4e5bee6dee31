//! What a decision leaves behind: metrics, Events, the record of refusals and the queue.
//!
//! A review only adds to bounded memory here. Background tasks do the writing, so a slow API
//! server costs records, never answers.

mod events;
mod ledger;
mod metrics;
mod queue;
mod store;

use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::ObjectReference;

use crate::client::ApiClient;
use crate::engine::model::ObjectId;
pub use ledger::{Ledger, RETENTION_DAYS, RefusalCounts, RefusalRow};
pub use metrics::{DecisionLabels, Metrics, register};
pub use queue::{Queue, Queued};
use store::Store;
pub use store::read;

/// What came of one finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fate {
    Refused,
    /// A denial that the warn or audit mode let through.
    WouldRefuse,
    Warned,
    Overridden,
}

/// One finding about one request.
pub struct Entry<'a> {
    pub object: &'a ObjectReference,
    pub user: &'a str,
    pub rule: &'a str,
    pub fate: Fate,
    pub headline: &'a str,
    /// The reason that the override gives, and when it lapses.
    pub overridden: Option<&'a str>,
    pub time: Timestamp,
}

pub struct Recorder {
    events: events::Events,
    refusals: Arc<Store<Ledger>>,
    queue: Arc<Store<Queue>>,
}

impl Recorder {
    /// Starts the writers. `namespace` is the guard's own.
    pub fn start(cluster: &ApiClient, namespace: &str, metrics: &Metrics) -> Self {
        let refusals = Arc::new(Store::new(cluster.clone(), namespace));
        let queue = Arc::new(Store::new(cluster.clone(), namespace));
        tokio::spawn(refusals.clone().run());
        tokio::spawn(queue.clone().run());
        Self {
            events: events::Events::start(cluster.clone(), metrics.events_dropped.clone()),
            refusals,
            queue,
        }
    }

    pub fn record(&self, entry: &Entry) {
        self.events.offer(entry);
        self.refusals.add(|ledger| ledger.add(entry));
    }

    /// Puts `cluster` in the queue, or with `None` takes it out.
    pub fn queue(&self, cluster: &ObjectId, queued: Option<Queued>, time: Timestamp) {
        self.queue.add(|queue| queue.note(cluster, queued, time));
    }

    /// Writes what is still in memory, before the process ends.
    pub async fn flush(&self) {
        tokio::join!(
            self.refusals.flush(),
            self.queue.flush(),
            self.events.flush()
        );
    }
}

/// The longest start of `text` that fits in `bytes`.
fn clip(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
