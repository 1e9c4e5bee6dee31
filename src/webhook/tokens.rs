//! Telling the API server from other callers, by a random token in each webhook's path.
//!
//! The API server sends no credentials unless its own flags say so, which managed control planes do
//! not offer. So the manifests leave the path out, and the replicas set it. The webhook
//! configuration is the token's only store: every replica accepts the paths that it reads there.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use data_encoding::HEXLOWER;
use futures::StreamExt;
use kube::api::DynamicObject;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::admission::{Caller, Phase};
use super::configuration::{self, Configuration, LONGEST_RETRY, PAUSE, entries};
use crate::client::{ApiClient, Error};

/// The API server prints the path to its client when a call fails, so no token lasts long.
const LONGEST_LIFE: Duration = Duration::from_mins(10);
/// A start may end an outage, in which every refused client was shown the token.
const FIRST_RENEWAL: Duration = Duration::from_mins(1);
/// How long a replaced path still counts: every API server must have seen the new one.
const GRACE: Duration = Duration::from_secs(10);
/// How long a call with an unknown token waits, in case another replica has only just set it.
const CATCH_UP: Duration = Duration::from_secs(1);

/// The paths that count, each with the time at which it was replaced. They are kept as digests, so
/// that the time of a lookup says nothing about a token.
type Accepted = BTreeMap<Vec<u8>, Option<Instant>>;

/// The token of one webhook configuration.
pub struct Token {
    configuration: Configuration,
    /// `None` until the first attempt to read and set the token has ended.
    accepted: watch::Sender<Option<Accepted>>,
    read_again: Notify,
    missing: Gauge,
}

impl Token {
    pub fn both(cluster: &ApiClient, metrics: &mut Registry) -> [Arc<Self>; 2] {
        let missing = Family::<[(&str, &str); 1], Gauge>::default();
        metrics.register(
            "token_missing",
            "1 while a webhook's path has no token, or the guard cannot read or renew it",
            missing.clone(),
        );
        Configuration::both(cluster).map(|configuration| {
            Arc::new(Self {
                missing: missing.get_or_create_owned(&[("path", configuration.phase.path())]),
                configuration,
                accepted: watch::Sender::default(),
                read_again: Notify::new(),
            })
        })
    }

    pub fn phase(&self) -> Phase {
        self.configuration.phase
    }

    pub fn is_ready(&self) -> bool {
        self.accepted.borrow().is_some()
    }

    /// Who has called `path`.
    pub async fn caller(&self, path: &str) -> Caller {
        let key = key(path);
        let counts = |accepted: &Option<Accepted>| {
            let replaced = accepted.as_ref().and_then(|accepted| accepted.get(&key));
            replaced.is_some_and(|replaced| replaced.is_none_or(|at| at.elapsed() < GRACE))
        };
        if counts(&self.accepted.borrow()) {
            return Caller::ApiServer;
        }
        if has_token(path) {
            self.read_again.notify_one();
            let mut accepted = self.accepted.subscribe();
            if timeout(CATCH_UP, accepted.wait_for(counts)).await.is_ok() {
                return Caller::ApiServer;
            }
        }
        Caller::Anonymous
    }

    /// Keeps a token in the path for ever, and replaces it at least every `period`.
    pub async fn keep(self: Arc<Self>, period: Duration) {
        let changes = configuration::changes(&self.configuration.api, configuration::NAME);
        let mut changes = changes.ready_chunks(64);
        let mut renewal = Instant::now() + period.min(FIRST_RENEWAL);
        let mut last_problem = None;
        loop {
            let is_due = Instant::now() >= renewal;
            let outcome = self.refresh(is_due).await;
            if outcome.as_ref().is_err_and(Error::is_conflict) {
                sleep(PAUSE).await;
                continue;
            }
            if is_due && outcome.is_ok() {
                renewal = Instant::now() + period.min(LONGEST_LIFE);
            }
            let (next_try, problem) = match outcome {
                Ok(true) => (renewal, None),
                Ok(false) => (renewal, Some(STATED_PATH.to_owned())),
                Err(error) => (Instant::now() + LONGEST_RETRY, Some(error.to_string())),
            };
            self.missing.set(problem.is_some().into());
            if let Some(error) = problem.as_ref().filter(|_| problem != last_problem) {
                tracing::warn!(error, "cannot keep a token in the webhook's path");
            }
            last_problem = problem;
            self.accepted.send_modify(|accepted| {
                accepted.get_or_insert_default();
            });
            sleep(PAUSE).await;
            tokio::select! {
                _ = changes.next() => {}
                () = self.read_again.notified() => {}
                () = sleep_until(next_try) => {}
            }
        }
    }

    /// Sets the token where there is no path, and with `renew` wherever there is a token. Returns
    /// whether every entry has one.
    async fn refresh(&self, renew: bool) -> Result<bool, Error> {
        let Some(stored) = self.configuration.get().await? else {
            return Ok(true);
        };
        let new_path = new_path(self.phase());
        // A path that the manifests state is left alone, or a GitOps tool would fight over it.
        let patched = self.configuration.patch(&stored, "token", |client| {
            let (base, path) = address(client);
            (path.is_empty() || renew && has_token(path)).then(|| match base {
                Some(base) => json!({"url": format!("{base}{new_path}")}),
                None => json!({"service": {"path": new_path}}),
            })
        });
        let patched = patched.await;
        self.accept(&stored);
        let current = patched?.unwrap_or(stored);
        self.accept(&current);
        Ok(paths(&current).all(has_token))
    }

    fn accept(&self, configuration: &DynamicObject) {
        self.accepted.send_modify(|accepted| {
            let accepted = accepted.get_or_insert_default();
            accepted
                .retain(|_, replaced| replaced.get_or_insert_with(Instant::now).elapsed() < GRACE);
            accepted.extend(paths(configuration).map(|path| (key(path), None)));
        });
    }
}

const STATED_PATH: &str = "the webhook configuration states a path, so anyone who calls that \
    passes for the API server; apply this release's manifests, which leave the path out";

pub fn new_path(phase: Phase) -> String {
    let random = ring::rand::generate::<[u8; 16]>(&ring::rand::SystemRandom::new());
    let token = random.expect("the kernel gives random bytes").expose();
    format!("{}/{}", phase.path(), HEXLOWER.encode(&token))
}

fn has_token(path: &str) -> bool {
    let last = path.rsplit('/').next().unwrap_or_default();
    last.len() == 32 && last.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn key(path: &str) -> Vec<u8> {
    digest(&SHA256, path.as_bytes()).as_ref().to_vec()
}

fn paths(configuration: &DynamicObject) -> impl Iterator<Item = &str> {
    entries(configuration).map(|entry| address(&entry["clientConfig"]).1)
}

/// A `clientConfig`'s `https://HOST:PORT`, unless it names a Service, and its path.
fn address(client: &Value) -> (Option<&str>, &str) {
    match client["url"].as_str().map(split_url) {
        Some((base, path)) => (Some(base), path),
        None => (None, client["service"]["path"].as_str().unwrap_or_default()),
    }
}

/// Parts a webhook's URL from its path, which is a secret.
pub fn split_url(url: &str) -> (&str, &str) {
    let path = url.match_indices('/').nth(2);
    url.split_at(path.map_or(url.len(), |(at, _)| at))
}
