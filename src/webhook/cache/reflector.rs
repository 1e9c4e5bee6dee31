//! Keeping one kind up to date: list, watch, and list again when the watch cannot be resumed.
//!
//! A list is laid over what the sink holds, and only a complete one removes anything, so no
//! failure can empty the cache and a relist needs no second copy of it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::AsyncBufReadExt;
use kube::api::WatchParams;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use smol_str::SmolStr;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout_at};

use super::health::Health;
use crate::client::read::Position;
use crate::client::{ApiClient, Error, Resource, Selection};

/// Silence does not tell a quiet watch from a dead one, so the API server is asked to end each
/// after this long.
const WATCH_LENGTH: Duration = Duration::from_secs(45);
/// How long past its end a watch may stay silent before it counts as dead.
const OVERDUE: Duration = Duration::from_secs(10);
const FIRST_RETRY: Duration = Duration::from_millis(200);
const SLOWEST_RETRY: Duration = Duration::from_secs(10);

/// An object's namespace, empty if it has none, and its name.
pub type Name = (SmolStr, SmolStr);

pub fn name_of(object: &Value) -> Name {
    let field = |key: &str| object["metadata"][key].as_str().unwrap_or_default().into();
    (field("namespace"), field("name"))
}

/// Where one kind's objects go. It keeps what it needs of each.
pub trait Sink: Send + Sync {
    /// Whether its objects have to come with their `managedFields`, which are costly to parse.
    fn reads_managed_fields(&self) -> bool {
        false
    }

    fn insert(&self, object: &Value);
    fn remove(&self, name: &Name);
    /// Forgets every object that is not among `existing`.
    fn retain(&self, existing: &HashSet<Name>);
}

/// What the reflectors of all kinds have in common.
#[derive(Default)]
pub(super) struct WatchControl {
    relist: Notify,
}

impl WatchControl {
    /// Makes every reflector that is watching start over with a list.
    pub fn list_again(&self) {
        self.relist.notify_waiters();
    }
}

pub(super) struct Reflector {
    pub cluster: ApiClient,
    pub resource: Resource,
    pub selection: Selection,
    pub sink: Arc<dyn Sink>,
    pub health: Arc<Mutex<Health>>,
    pub control: Arc<WatchControl>,
}

#[derive(Deserialize)]
struct Event<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

#[derive(Deserialize)]
struct Positioned {
    metadata: Position,
}

impl Reflector {
    /// Returns only when this version of the kind is no longer served.
    pub async fn run(self) {
        let mut position = None;
        let mut retry = FIRST_RETRY;
        loop {
            let started = Instant::now();
            let outcome = self.list_and_watch(&mut position).await;
            let lasted = started.elapsed() > SLOWEST_RETRY;
            match &outcome {
                Ok(()) => self.health.lock().reconnecting(),
                Err(error) => {
                    if self.health.lock().failed(error) {
                        tracing::warn!(resource = %self.resource, %error, "cache is stale");
                    }
                    if error.is_not_found() {
                        return;
                    }
                }
            }
            if lasted {
                retry = FIRST_RETRY;
            }
            if outcome.is_err() || !lasted {
                // Etcd may be restored during a failure or a pause. A watch from the lost future
                // would be accepted, and would never undo it.
                position = None;
                sleep(retry).await;
                retry = (retry * 2).min(SLOWEST_RETRY);
            }
        }
    }

    async fn list_and_watch(&self, position: &mut Option<String>) -> Result<(), Error> {
        let reached = match position {
            Some(position) => position,
            None => position.insert(self.list().await?),
        };
        tokio::select! {
            ended = self.watch(reached) => ended,
            () = self.control.relist.notified() => {
                *position = None;
                self.health.lock().loading("it is being read again");
                Ok(())
            }
        }
    }

    async fn list(&self) -> Result<String, Error> {
        let mut existing = HashSet::new();
        let each = |object: Value| {
            existing.insert(name_of(&object));
            self.sink.insert(&object);
        };
        let position = self
            .cluster
            .list(&self.resource, &self.selection, each)
            .await?;
        self.sink.retain(&existing);
        drop(existing);
        // Left alone, the allocator keeps what the pages of the list took until it is next busy.
        mimalloc::collect(true);
        self.health.lock().lists += 1;
        Ok(position)
    }

    /// Returns `Ok` when the watch has ended in a way that lets it be resumed.
    async fn watch(&self, position: &mut String) -> Result<(), Error> {
        let action = format!("watch {}", self.resource);
        let open = async {
            let request = self.watch_request(position)?;
            self.cluster.client().request_stream(request).await
        };
        let mut events = std::pin::pin!(self.cluster.call(&action, open).await?);
        let end = Instant::now() + WATCH_LENGTH;
        if self.health.lock().current() {
            tracing::info!(resource = %self.resource, "cache is current");
        }
        let failed = |error| self.cluster.explain(&action, error);
        loop {
            self.health.lock().revision = position.parse().ok();
            let mut line = String::new();
            let overdue = end.max(Instant::now()) + OVERDUE;
            match timeout_at(overdue, events.read_line(&mut line)).await {
                Ok(Ok(_)) if line.ends_with('\n') => {
                    *position = self.apply(&line).map_err(failed)?
                }
                // Load balancers cut quiet connections, which loses nothing.
                Ok(_) => return Ok(()),
                Err(silence) => {
                    // What has silenced this connection has most likely silenced the others.
                    self.control.list_again();
                    return Err(failed(kube::Error::ReadEvents(silence.into())));
                }
            }
        }
    }

    fn watch_request(&self, from: &str) -> kube::Result<http::Request<Vec<u8>>> {
        let params = WatchParams {
            label_selector: self.selection.labels.clone(),
            field_selector: self.selection.fields.clone(),
            timeout: Some(WATCH_LENGTH.as_secs() as u32),
            ..WatchParams::default()
        };
        let requests = self.resource.requests(self.selection.namespace.as_deref());
        requests
            .watch(&params, from)
            .map_err(kube::Error::BuildRequest)
    }

    /// Returns the resource version that the event brings the sink to.
    fn apply(&self, line: &str) -> kube::Result<String> {
        let Event { r#type, object } = decode(line)?;
        match r#type {
            "ERROR" => return Err(kube::Error::Api(decode(object.get())?)),
            "ADDED" | "MODIFIED" => {
                if let Some(object) = self.cluster.parse_item(&self.resource, object) {
                    self.sink.insert(&object);
                }
            }
            "DELETED" => {
                if let Some(object) = self.cluster.parse_item(&self.resource, object) {
                    self.sink.remove(&name_of(&object));
                }
            }
            _ => {}
        }
        Ok(decode::<Positioned>(object.get())?
            .metadata
            .resource_version)
    }
}

fn decode<'a, T: Deserialize<'a>>(json: &'a str) -> kube::Result<T> {
    serde_json::from_str(json).map_err(kube::Error::SerdeError)
}
