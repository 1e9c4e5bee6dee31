//! Reading the Lease in which the guard's replicas keep their reservations of slots.

use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use k8s_openapi::api::coordination::v1::Lease;
use kube::{Api, ResourceExt};

use crate::client::{ApiClient, Error};
use crate::engine::fleet::Reservation;

/// The Lease as it was read.
pub struct StoredReservations {
    pub lease: Lease,
    pub reservations: Vec<Reservation>,
}

impl StoredReservations {
    pub const LEASE: &str = "upgrade-guard-rollouts";
    pub const ANNOTATION: &str = "upgrade-guard.dev/reservations";

    /// `namespace` is the guard's own.
    pub async fn read(cluster: &ApiClient, namespace: &str) -> Result<Self, Error> {
        let leases = Api::<Lease>::namespaced(cluster.client(), namespace);
        let lease = cluster.call(
            "get leases.coordination.k8s.io",
            leases.get_opt(Self::LEASE),
        );
        let lease = lease.await?.unwrap_or_default();
        // What cannot be parsed counts as none, so that deleting or damaging the Lease frees the slots.
        let json = lease.annotations().get(Self::ANNOTATION);
        let reservations = json.and_then(|json| serde_json::from_str(json).ok());
        Ok(Self {
            reservations: reservations.unwrap_or_default(),
            lease,
        })
    }
}

/// The namespace of the Service that the guard's webhooks call, or else the usual one.
pub async fn guard_namespace(cluster: &ApiClient) -> String {
    const NAME: &str = "upgrade-guard";
    let api = Api::<ValidatingWebhookConfiguration>::all(cluster.client());
    let action = "get validatingwebhookconfigurations.admissionregistration.k8s.io";
    let stored = cluster.call(action, api.get(NAME)).await.ok();
    let service = stored.and_then(|stored| stored.webhooks?.pop()?.client_config.service);
    service.map_or(NAME.to_owned(), |service| service.namespace)
}
