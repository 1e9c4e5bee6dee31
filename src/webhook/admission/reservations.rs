//! The Lease in which replicas keep their reservations of `clustersAtOnce` slots.
//!
//! Each write names the resource version that it read, so of two replicas that saw the same free
//! slot, the API server lets one take it, and the other reads and decides again.

use std::sync::Arc;

use k8s_openapi::api::coordination::v1::Lease;
use kube::api::PostParams;
use kube::{Api, ResourceExt};
use tokio::sync::{Mutex, MutexGuard};

use crate::client::{ApiClient, Error};
use crate::engine::fleet::{Reservation, View};
use crate::load::StoredReservations;
use crate::webhook::cache::Cache;

pub struct ReservationLease {
    cluster: ApiClient,
    namespace: String,
    cache: Arc<Cache>,
    /// One replica's reviews take turns, so that only replicas can conflict.
    turn: Mutex<()>,
}

impl ReservationLease {
    /// `namespace` is the guard's own, where no tenant can write.
    pub fn new(cluster: &ApiClient, namespace: &str, cache: Arc<Cache>) -> Self {
        Self {
            cluster: cluster.clone(),
            namespace: namespace.to_owned(),
            cache,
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

    pub async fn read(&self) -> Result<StoredReservations, Error> {
        StoredReservations::read(&self.cluster, &self.namespace).await
    }

    /// Fails with a conflict if the Lease has changed since it was read.
    pub async fn add(&self, stored: StoredReservations, new: &Reservation) -> Result<(), Error> {
        let all = {
            let (policy, fleet) = (self.cache.policies.in_force(), self.cache.fleet());
            let view = View::new(&fleet, &policy, self.cluster.now());
            new.clone().added_to(&stored.reservations, &view)
        };
        self.write(stored.lease, &all).await.map(drop)
    }

    async fn write(&self, mut lease: Lease, all: &[Reservation]) -> Result<Lease, Error> {
        let (name, json) = (
            StoredReservations::LEASE,
            serde_json::json!(all).to_string(),
        );
        lease.metadata.name = Some(name.to_owned());
        lease
            .annotations_mut()
            .insert(StoredReservations::ANNOTATION.to_owned(), json);
        let leases = Api::namespaced(self.cluster.client(), &self.namespace);
        let params = PostParams::default();
        if lease.metadata.resource_version.is_some() {
            let update = leases.replace(name, &params, &lease);
            self.cluster
                .call("update leases.coordination.k8s.io", update)
                .await
        } else {
            let create = leases.create(&params, &lease);
            self.cluster
                .call("create leases.coordination.k8s.io", create)
                .await
        }
    }
}
