//! The leader's work: scanning the fleet for metrics and Reports, and keeping each GuardPolicy's
//! status.

mod gauges;
mod policy_status;
mod reports;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use prometheus_client::registry::Registry;
use tokio::time::{Instant, sleep, timeout};

use crate::client::ApiClient;
use crate::engine::decide::inspect;
use crate::engine::fleet::View;
use crate::records::{self, Queue};
use crate::webhook::cache::Cache;
use gauges::{Gauges, ScanCounts};
use reports::Reports;

const SHORTEST_PAUSE: Duration = Duration::from_secs(5);
/// A scan rests this many times as long as it took, so a large fleet costs 1% of a core.
const REST: u32 = 100;
/// How often what was written is compared with what is there, though nothing changed on our side.
const RECHECK: Duration = Duration::from_secs(60);
/// How often the queue, which every replica writes, is read for the gauges.
const QUEUE_READ: Duration = Duration::from_secs(20);

pub struct Scanner {
    cluster: ApiClient,
    cache: Arc<Cache>,
    /// The guard's own.
    namespace: String,
    gauges: Gauges,
}

impl Scanner {
    pub fn new(
        cluster: ApiClient,
        cache: Arc<Cache>,
        namespace: &str,
        registry: &mut Registry,
    ) -> Self {
        Self {
            cluster,
            cache,
            namespace: namespace.to_owned(),
            gauges: Gauges::register(registry),
        }
    }

    /// Runs until it is dropped.
    pub async fn run(&self) {
        // A scan of half a fleet would delete the Reports of the other half.
        while !self.cache.watches.is_ready() {
            sleep(Duration::from_millis(100)).await;
        }
        tokio::join!(self.keep_scanning(), self.keep_policy_status());
    }

    async fn keep_scanning(&self) {
        let mut gauges = self.gauges.lead();
        let (mut queue, mut next_read) = (Arc::new(Queue::default()), Instant::now());
        let mut written: Option<(Reports, Instant)> = None;
        loop {
            if Instant::now() >= next_read {
                next_read = Instant::now() + QUEUE_READ;
                match records::read(&self.cluster, &self.namespace).await {
                    Ok(read) => queue = Arc::new(read),
                    Err(error) => {
                        tracing::warn!(error = format!("{error:#}"), "cannot read the queue")
                    }
                }
            }
            let (began, cache, queue) = (Instant::now(), self.cache.clone(), queue.clone());
            let now = self.cluster.now();
            let scanning = tokio::task::spawn_blocking(move || {
                let found = scan(&cache, &queue, now);
                // The allocator would keep the scan's memory until this thread is next busy.
                mimalloc::collect(true);
                found
            });
            let Ok((tally, reports)) = scanning.await else {
                // The panic is in the log, and the fleet may change so that the next scan works.
                sleep(RECHECK).await;
                continue;
            };
            let pause = SHORTEST_PAUSE.max(began.elapsed() * REST);
            let is_known =
                |(known, at): &(Reports, Instant)| *known == reports && at.elapsed() < RECHECK;
            if !written.as_ref().is_some_and(is_known) {
                if let Err(error) = reports.write(&self.cluster).await {
                    tracing::warn!(%error, "cannot write Reports");
                }
                written = Some((reports, Instant::now()));
            }
            gauges.show(tally);
            sleep(pause).await;
        }
    }

    async fn keep_policy_status(&self) {
        let mut changes = self.cache.policies.subscribe();
        loop {
            let written = policy_status::write(&self.cluster, &self.cache).await;
            if let Err(error) = &written {
                tracing::warn!(%error, "cannot write a policy's status");
            }
            // The webhook configuration is not watched, so it is looked at again in any case.
            let _ = timeout(RECHECK / 2, changes.changed()).await;
        }
    }
}

fn scan(cache: &Cache, queue: &Queue, now: Timestamp) -> (ScanCounts, Reports) {
    // The copy shares the facts, and frees the watches and the reviews at once.
    let fleet = cache.fleet().clone();
    let policy = cache.policies.in_force();
    let results = inspect(&fleet, &policy, now);
    (
        ScanCounts::of(View::new(&fleet, &policy, now), &results, queue),
        Reports::of(&results),
    )
}
