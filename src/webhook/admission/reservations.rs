//! The Lease in which replicas keep their reservations of `clustersAtOnce` slots.
//!
//! Each write names the resource version that it read, so of two replicas that saw the same free
//! slot, the API server lets one take it, and the other reads and decides again.

use k8s_openapi::api::coordination::v1::Lease;
use kube::api::PostParams;
use kube::{Api, ResourceExt};
use tokio::sync::Mutex;

use crate::client::{ApiClient, Error};
use crate::engine::decide::Decision;
use crate::engine::rules::pace::Reservation;

const NAME: &str = "upgrade-guard-rollouts";
const KEY: &str = "upgrade-guard.dev/reservations";

pub struct ReservationLease {
    cluster: ApiClient,
    leases: Api<Lease>,
    /// One replica's reviews take turns, so that only replicas can conflict.
    turn: Mutex<()>,
}

impl ReservationLease {
    /// `namespace` is the guard's own, where no tenant can write.
    pub fn new(cluster: &ApiClient, namespace: &str) -> Self {
        Self {
            cluster: cluster.clone(),
            leases: Api::namespaced(cluster.client(), namespace),
            turn: Mutex::default(),
        }
    }

    /// Has the edit decided among the stored reservations, and stores its own if it is let through.
    pub async fn reserve(
        &self,
        dry_run: bool,
        decide: impl Fn(&[Reservation]) -> Decision,
    ) -> Result<Decision, Error> {
        let _turn = if dry_run {
            None
        } else {
            Some(self.turn.lock().await)
        };
        loop {
            let get = self.leases.get_opt(NAME);
            let lease = self.cluster.call("get leases.coordination.k8s.io", get);
            let lease = lease.await?.unwrap_or_default();
            // What cannot be parsed counts as none: it would lapse within a minute anyway.
            let json = lease.annotations().get(KEY);
            let stored = json.and_then(|json| serde_json::from_str(json).ok());
            let stored: Vec<Reservation> = stored.unwrap_or_default();
            let decision = decide(&stored);
            let Some(new) = decision
                .reservation
                .as_ref()
                .filter(|_| !dry_run && !decision.refuses())
            else {
                return Ok(decision);
            };
            let kept = stored.iter().filter(|it| !new.outdates(it));
            match self.write(lease, kept.chain([new]).collect()).await {
                Err(error) if error.is_conflict() => {}
                written => return written.map(|_| decision),
            }
        }
    }

    async fn write(&self, mut lease: Lease, all: Vec<&Reservation>) -> Result<Lease, Error> {
        lease.metadata.name = Some(NAME.to_owned());
        lease
            .annotations_mut()
            .insert(KEY.to_owned(), serde_json::json!(all).to_string());
        let params = PostParams::default();
        if lease.metadata.resource_version.is_some() {
            let update = self.leases.replace(NAME, &params, &lease);
            self.cluster
                .call("update leases.coordination.k8s.io", update)
                .await
        } else {
            let create = self.leases.create(&params, &lease);
            self.cluster
                .call("create leases.coordination.k8s.io", create)
                .await
        }
    }
}
