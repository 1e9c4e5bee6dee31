//! Keeping a record in a ConfigMap that every replica writes.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;
use kube::api::PostParams;
use parking_lot::Mutex;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio::time::sleep;

use crate::client::{self, ApiClient};

const FORMAT: u32 = 1;
/// The least time between writes, and so the most that a crash can lose.
const PACE: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_secs(15);
/// Each lost race means that another replica's write went in, so few are needed.
const ATTEMPTS: usize = 5;

/// Something that replicas add to. Each keeps only what it has not stored yet.
pub trait Record: Clone + Default + PartialEq {
    /// Its ConfigMap, and its key in that.
    const NAME: &str;
    const KEY: &str;

    fn parse(json: &str) -> Result<Self, Unreadable>;
    fn to_json(&self) -> String;
    fn merge(&mut self, other: Self);
    /// Drops what is too old to keep.
    fn expire(&mut self, now: Timestamp);

    fn in_config_map(stored: &ConfigMap) -> Result<Self, Unreadable> {
        let json = stored.data.as_ref().and_then(|data| data.get(Self::KEY));
        json.map_or_else(|| Ok(Self::default()), |json| Self::parse(json))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is in format {0}, which a newer upgrade-guard wrote")]
    Newer(u32),
    #[error("it is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
}

#[derive(Serialize, Deserialize)]
struct Stored<Rows> {
    format: u32,
    rows: Rows,
}

pub(super) fn parse_rows<Row: DeserializeOwned>(json: &str) -> Result<Vec<Row>, Unreadable> {
    match serde_json::from_str::<Stored<Option<IgnoredAny>>>(json)?.format {
        ..=FORMAT => Ok(serde_json::from_str::<Stored<_>>(json)?.rows),
        newer => Err(Unreadable::Newer(newer)),
    }
}

pub(super) fn rows_to_json(rows: &[impl Serialize]) -> String {
    let format = FORMAT;
    serde_json::json!(Stored { format, rows }).to_string()
}

/// Reads a stored record. It is empty if nothing was ever recorded in this namespace.
pub async fn read<R: Record>(cluster: &ApiClient, namespace: &str) -> anyhow::Result<R> {
    let stored = Store::<R>::new(cluster.clone(), namespace).get().await?;
    let record = R::in_config_map(&stored.unwrap_or_default());
    record.with_context(|| format!("cannot read ConfigMap {namespace}/{}", R::NAME))
}

pub struct Store<R> {
    cluster: ApiClient,
    api: Api<ConfigMap>,
    unsaved: Mutex<R>,
    added: Notify,
    /// Makes the last flush wait for one that is under way.
    writing: tokio::sync::Mutex<()>,
}

impl<R: Record> Store<R> {
    pub fn new(cluster: ApiClient, namespace: &str) -> Self {
        Self {
            api: Api::namespaced(cluster.client(), namespace),
            cluster,
            unsaved: Mutex::default(),
            added: Notify::new(),
            writing: tokio::sync::Mutex::default(),
        }
    }

    pub fn add(&self, add: impl FnOnce(&mut R)) {
        add(&mut self.unsaved.lock());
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
        if unsaved == R::default() {
            return true;
        }
        let Err(error) = self.save(&unsaved).await else {
            return true;
        };
        tracing::warn!(
            error = format!("{error:#}"),
            config_map = R::NAME,
            "cannot save a record"
        );
        let mut kept = self.unsaved.lock();
        kept.merge(unsaved);
        kept.expire(Timestamp::now());
        false
    }

    async fn save(&self, unsaved: &R) -> anyhow::Result<()> {
        for _ in 0..ATTEMPTS {
            let mut stored = self.get().await?.unwrap_or_default();
            let mut record = match R::in_config_map(&stored) {
                Err(error @ Unreadable::Damaged(_)) => {
                    tracing::warn!(%error, config_map = R::NAME, "starting a record anew");
                    R::default()
                }
                record => record?,
            };
            record.expire(Timestamp::now());
            record.merge(unsaved.clone());
            stored.metadata.name = Some(R::NAME.to_owned());
            let (data, json) = (stored.data.get_or_insert_default(), record.to_json());
            if data.insert(R::KEY.to_owned(), json.clone()) == Some(json) {
                return Ok(());
            }
            match self.put(&stored).await {
                Err(error) if error.is_conflict() => {}
                written => return Ok(written?),
            }
        }
        anyhow::bail!("ConfigMap {} keeps changing", R::NAME)
    }

    async fn get(&self) -> Result<Option<ConfigMap>, client::Error> {
        self.cluster
            .call("get configmaps", self.api.get_opt(R::NAME))
            .await
    }

    /// The resource version makes this fail if another replica has written since the read.
    async fn put(&self, stored: &ConfigMap) -> Result<(), client::Error> {
        let params = PostParams::default();
        if stored.metadata.resource_version.is_some() {
            self.cluster
                .call(
                    "update configmaps",
                    self.api.replace(R::NAME, &params, stored),
                )
                .await?;
        } else {
            self.cluster
                .call("create configmaps", self.api.create(&params, stored))
                .await?;
        }
        Ok(())
    }
}
