//! Kubernetes Events on the edited object, so that `kubectl describe` shows a refusal that went to
//! a GitOps controller.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use std::time::{Duration, Instant};

use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::Api;
use kube::api::{ObjectMeta, PostParams};
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};

use super::{Entry, Fate, clip};
use crate::client::ApiClient;

/// A controller that retries every few seconds leaves one Event in this time.
const REPEAT_AFTER: Duration = Duration::from_secs(600);
const MOST_REMEMBERED: usize = 4096;
const QUEUE_LENGTH: usize = 256;
const PACE: Duration = Duration::from_millis(50);
const FLUSH_DEADLINE: Duration = Duration::from_secs(2);
/// The API server's limit.
const LONGEST_NOTE: usize = 1024;

pub struct Events {
    queue: mpsc::Sender<Job>,
    recent: Mutex<Recent>,
    instance: String,
    dropped: Counter,
}

enum Job {
    Write(Box<Event>),
    Acknowledge(oneshot::Sender<()>),
}

impl Events {
    pub fn start(cluster: ApiClient, dropped: Counter) -> Self {
        let (queue, jobs) = mpsc::channel(QUEUE_LENGTH);
        tokio::spawn(write_all(cluster, jobs, dropped.clone()));
        Self {
            queue,
            recent: Mutex::default(),
            instance: std::env::var("HOSTNAME").unwrap_or_else(|_| "upgrade-guard".to_owned()),
            dropped,
        }
    }

    pub fn offer(&self, entry: &Entry) {
        // A place in the queue comes first, so that a dropped Event is not taken for a written one.
        let Ok(place) = self.queue.try_reserve() else {
            self.dropped.inc();
            return;
        };
        if self.recent.lock().is_news(entry, Instant::now()) {
            place.send(Job::Write(Box::new(self.event(entry))));
        }
    }

    pub async fn flush(&self) {
        let (acknowledge, acknowledged) = oneshot::channel();
        let drained = async {
            self.queue.send(Job::Acknowledge(acknowledge)).await.ok()?;
            acknowledged.await.ok()
        };
        if timeout(FLUSH_DEADLINE, drained).await.is_err() {
            tracing::warn!("stopping with Events unwritten");
        }
    }

    fn event(&self, entry: &Entry) -> Event {
        let reason = match entry.fate {
            Fate::Refused => "Refused",
            Fate::WouldRefuse => "WouldRefuse",
            Fate::Warned => "Warned",
            Fate::Overridden => "Overridden",
        };
        let (headline, user) = (entry.headline, entry.user);
        let note = match entry.overridden {
            // The end of a long note is cut, so the reason goes first.
            Some(reason) => format!("{user} gave the reason: {reason}. {headline}"),
            None => format!("{headline} (asked by {user})"),
        };
        let namespace = entry.object.namespace.as_deref().unwrap_or("default");
        Event {
            metadata: ObjectMeta {
                generate_name: Some("upgrade-guard-".to_owned()),
                namespace: Some(namespace.to_owned()),
                ..ObjectMeta::default()
            },
            type_: Some("Warning".to_owned()),
            action: Some("Review".to_owned()),
            reason: Some(reason.to_owned()),
            note: Some(clip(&note, LONGEST_NOTE).replace(char::is_control, " ")),
            regarding: Some(entry.object.clone()),
            event_time: Some(MicroTime(entry.time)),
            reporting_controller: Some("upgrade-guard.dev/webhook".to_owned()),
            reporting_instance: Some(clip(&self.instance, 128).to_owned()),
            ..Event::default()
        }
    }
}

async fn write_all(cluster: ApiClient, mut jobs: mpsc::Receiver<Job>, dropped: Counter) {
    while let Some(job) = jobs.recv().await {
        let event = match job {
            Job::Write(event) => event,
            Job::Acknowledge(waiter) => {
                let _ = waiter.send(());
                continue;
            }
        };
        let namespace = event.metadata.namespace.as_deref().unwrap_or_default();
        let (api, params) = (
            Api::namespaced(cluster.client(), namespace),
            PostParams::default(),
        );
        let create = api.create(&params, &*event);
        if let Err(error) = cluster.call("create events.events.k8s.io", create).await {
            tracing::warn!(%error, "dropped an Event");
            dropped.inc();
        }
        sleep(PACE).await;
    }
}

/// What has had an Event in this period, by hash. Forgetting early costs only a repeat.
#[derive(Default)]
struct Recent {
    hasher: RandomState,
    written: HashMap<u64, Instant>,
}

impl Recent {
    fn is_news(&mut self, entry: &Entry, now: Instant) -> bool {
        let object = entry.object;
        let about = (&object.kind, &object.namespace, &object.name);
        let key = self.hasher.hash_one((
            about,
            entry.user,
            entry.fate,
            entry.headline,
            entry.overridden,
        ));
        if self
            .written
            .get(&key)
            .is_some_and(|at| now - *at < REPEAT_AFTER)
        {
            return false;
        }
        if self.written.len() >= MOST_REMEMBERED {
            self.written.clear();
        }
        self.written.insert(key, now);
        true
    }
}
