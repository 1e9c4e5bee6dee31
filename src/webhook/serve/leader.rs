//! Which replica scans and writes reports. Every replica answers reviews and looks after the
//! certificate, so nothing in the write path waits for an election.

use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use kube_lease_manager::{LeaseManager, LeaseManagerBuilder, LeaseManagerError};
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use crate::webhook::admission::Guard;

const LEASE: &str = "upgrade-guard-leader";
const TERM_SECONDS: u64 = 30;
const RENEW_SECONDS_BEFORE_END: u64 = 5;
const RETRY: Duration = Duration::from_secs(5);
const RESIGNING: Duration = Duration::from_secs(2);

pub struct Candidate {
    client: Client,
    namespace: String,
    identity: String,
    lease: Option<LeaseManager>,
    leading: Gauge,
}

impl Candidate {
    pub fn new(client: Client, namespace: &str, metrics: &mut Registry) -> Self {
        let leading = Gauge::default();
        metrics.register(
            "leader",
            "1 on the replica that scans and writes reports",
            leading.clone(),
        );
        Self {
            client,
            namespace: namespace.to_owned(),
            identity: identity(),
            lease: None,
            leading,
        }
    }

    /// Does the leader's work whenever this replica holds the Lease, and frees it at `stop`.
    pub async fn run(mut self, guard: Arc<Guard>, stop: impl Future<Output = ()>) {
        tokio::select! {
            () = self.campaign(&guard) => {}
            () = stop => {}
        }
        if let Some(lease) = self.lease.as_ref().filter(|_| self.is_leading()) {
            // If this fails, the term runs out by itself.
            let _ = timeout(RESIGNING, lease.release()).await;
            self.set_leading(false);
        }
    }

    /// `LeaseManager::watch` would keep a leader that cannot renew, and never recreate a deleted
    /// Lease. Starting over after each error does both.
    async fn campaign(&mut self, guard: &Arc<Guard>) {
        let mut last_error = String::new();
        loop {
            // A task of its own, so that a long scan cannot delay the renewal. Dropping it ends it.
            let mut work = tokio::task::JoinSet::new();
            if self.is_leading() {
                let guard = guard.clone();
                work.spawn(async move { guard.lead().await });
            }
            let changed = self.next_change().await;
            drop(work);
            self.set_leading(matches!(changed, Ok(true)));
            let Err(error) = changed else {
                last_error.clear();
                continue;
            };
            self.lease = None;
            let error = cause(&error);
            if error != last_error {
                warn!(
                    lease = LEASE,
                    error, "cannot take part in the election; reviews are not affected"
                );
            }
            last_error = error;
            sleep(RETRY).await;
        }
    }

    async fn next_change(&mut self) -> Result<bool, LeaseManagerError> {
        if let Some(lease) = &self.lease {
            return lease.changed().await;
        }
        let lease = LeaseManagerBuilder::new(self.client.clone(), LEASE)
            .with_namespace(&self.namespace)
            .with_identity(&self.identity)
            .with_duration(TERM_SECONDS)
            .with_grace(RENEW_SECONDS_BEFORE_END)
            .build()
            .await?;
        self.lease.insert(lease).changed().await
    }

    fn is_leading(&self) -> bool {
        self.leading.get() == 1
    }

    fn set_leading(&self, leading: bool) {
        if leading != self.is_leading() {
            self.leading.set(leading.into());
            info!(leading, identity = self.identity, "leadership changed");
        }
    }
}

/// The API server's own words, without the debug dump that the client adds to them.
fn cause(error: &LeaseManagerError) -> String {
    match error {
        LeaseManagerError::KubeError(kube::Error::Api(status)) => status.message.clone(),
        other => other.to_string(),
    }
}

/// The pod's name, made unique so that a restarted container does not resume the old term.
fn identity() -> String {
    let pod = std::env::var("POD_NAME").unwrap_or_else(|_| "upgrade-guard".to_owned());
    // The identity becomes part of a field manager's name, which may be 128 characters long.
    format!("{pod:.63}_{:x}", jiff::Timestamp::now().as_nanosecond())
}
