//! The Lease in which replicas keep their reservations of `clustersAtOnce` slots.
//!
//! Each write names the resource version that it read, so of two replicas that saw the same free
//! slot, the API server lets one take it, and the other reads and decides again.

use k8s_openapi::api::coordination::v1::Lease;
use kube::api::PostParams;
use kube::{Api, ResourceExt};
use tokio::sync::{Mutex, MutexGuard};

use crate::client::{ApiClient, Error};
use crate::engine::rules::pace::Reservation;

const NAME: &str = "upgrade-guard-rollouts";
const KEY: &str = "upgrade-guard.dev/reservations";

pub struct ReservationLease {
    cluster: ApiClient,
    leases: Api<Lease>,
    /// One replica's reviews take turns, so that only replicas can conflict.
    turn: Mutex<()>,
}

/// The Lease as it was read.
pub struct Stored {
    lease: Lease,
    pub reservations: Vec<Reservation>,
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

    /// A dry run writes nothing, so it waits for nobody.
    pub async fn turn(&self, dry_run: bool) -> Option<MutexGuard<'_, ()>> {
        if dry_run {
            None
        } else {
            Some(self.turn.lock().await)
        }
    }

    pub async fn read(&self) -> Result<Stored, Error> {
        let get = self.leases.get_opt(NAME);
        let lease = self.cluster.call("get leases.coordination.k8s.io", get);
        let lease = lease.await?.unwrap_or_default();
        // What cannot be parsed counts as none: it would lapse within a minute anyway.
        let json = lease.annotations().get(KEY);
        let reservations = json.and_then(|json| serde_json::from_str(json).ok());
        Ok(Stored {
            reservations: reservations.unwrap_or_default(),
            lease,
        })
    }

    /// Fails with a conflict if the Lease has changed since `stored` was read.
    pub async fn add(&self, stored: Stored, new: &Reservation) -> Result<(), Error> {
        let kept = stored.reservations.iter().filter(|old| !new.outdates(old));
        self.write(stored.lease, kept.chain([new]).collect())
            .await
            .map(drop)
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
