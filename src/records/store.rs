//! Keeping the ledger in a ConfigMap that every replica writes.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;
use kube::api::PostParams;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::sleep;

use super::Entry;
use super::ledger::{Ledger, RETENTION_DAYS, UnreadableLedger};
use crate::client::{self, ApiClient};

const NAME: &str = "upgrade-guard-refusals";
const KEY: &str = "refusals.json";
/// The least time between writes, and so the most that a crash can lose.
const PACE: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_secs(15);
/// Each lost race means that another replica's write went in, so few are needed.
const ATTEMPTS: usize = 5;

pub struct Store {
    cluster: ApiClient,
    api: Api<ConfigMap>,
    unsaved: Mutex<Ledger>,
    added: Notify,
    /// Makes the last flush wait for one that is under way.
    writing: tokio::sync::Mutex<()>,
}

/// Reads the stored ledger. It is empty if nothing was ever recorded in this namespace.
pub async fn read_ledger(cluster: &ApiClient, namespace: &str) -> anyhow::Result<Ledger> {
    let stored = Store::new(cluster.clone(), namespace).get().await?;
    let ledger = ledger_in(&stored.unwrap_or_default());
    ledger.with_context(|| format!("cannot read ConfigMap {namespace}/{NAME}"))
}

fn ledger_in(stored: &ConfigMap) -> Result<Ledger, UnreadableLedger> {
    let json = stored.data.as_ref().and_then(|data| data.get(KEY));
    json.map_or_else(|| Ok(Ledger::default()), |json| Ledger::parse(json))
}

impl Store {
    pub fn new(cluster: ApiClient, namespace: &str) -> Self {
        Self {
            api: Api::namespaced(cluster.client(), namespace),
            cluster,
            unsaved: Mutex::default(),
            added: Notify::new(),
            writing: tokio::sync::Mutex::default(),
        }
    }

    pub fn add(&self, entry: &Entry) {
        self.unsaved.lock().add(entry);
        self.added.notify_one();
    }

    pub async fn run(self: Arc<Self>) {
        loop {
            self.added.notified().await;
            while !self.flush().await {
                sleep(RETRY).await;
            }
            sleep(PACE).await;
        }
    }

    /// Returns whether all is saved. What is not stays in memory for the next time.
    pub async fn flush(&self) -> bool {
        let _writing = self.writing.lock().await;
        let unsaved = std::mem::take(&mut *self.unsaved.lock());
        if unsaved.rows().is_empty() {
            return true;
        }
        let Err(error) = self.save(&unsaved).await else {
            return true;
        };
        tracing::warn!(
            error = format!("{error:#}"),
            "cannot save the record of refusals"
        );
        let mut kept = self.unsaved.lock();
        kept.merge(unsaved);
        kept.keep_last(RETENTION_DAYS, Timestamp::now());
        false
    }

    async fn save(&self, unsaved: &Ledger) -> anyhow::Result<()> {
        for _ in 0..ATTEMPTS {
            let mut stored = self.get().await?.unwrap_or_default();
            let mut ledger = match ledger_in(&stored) {
                Err(error @ UnreadableLedger::Damaged(_)) => {
                    tracing::warn!(%error, "starting the record of refusals anew");
                    Ledger::default()
                }
                ledger => ledger?,
            };
            ledger.keep_last(RETENTION_DAYS, Timestamp::now());
            ledger.merge(unsaved.clone());
            stored.metadata.name = Some(NAME.to_owned());
            stored
                .data
                .get_or_insert_default()
                .insert(KEY.to_owned(), ledger.to_json());
            match self.put(&stored).await {
                Err(error) if error.is_conflict() => {}
                written => return Ok(written?),
            }
        }
        anyhow::bail!("ConfigMap {NAME} keeps changing")
    }

    async fn get(&self) -> Result<Option<ConfigMap>, client::Error> {
        self.cluster
            .call("get configmaps", self.api.get_opt(NAME))
            .await
    }

    /// The resource version makes this fail if another replica has written since the read.
    async fn put(&self, stored: &ConfigMap) -> Result<(), client::Error> {
        let params = PostParams::default();
        if stored.metadata.resource_version.is_some() {
            self.cluster
                .call("update configmaps", self.api.replace(NAME, &params, stored))
                .await?;
        } else {
            self.cluster
                .call("create configmaps", self.api.create(&params, stored))
                .await?;
        }
        Ok(())
    }
}
