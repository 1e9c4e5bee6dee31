//! What a replica asks of the API server while nothing happens.

use std::thread::sleep;
use std::time::Duration;

use crate::amount;
use crate::support::{Cluster, Relay};

/// The one replica also leads, and watches every kind that the tests install.
pub fn run() {
    let cluster = Cluster::builder().start();
    cluster.install("manifests");
    cluster.load("{apiVersion: upgrade-guard.dev/v1alpha1, kind: GuardPolicy, metadata: {name: a}, spec: {}}");
    let relay = Relay::start(&cluster.kubeconfig_of("upgrade-guard", "upgrade-guard"));
    let mut serve = cluster.serve_command();
    let _guard = cluster
        .spawn_guard(serve.env("KUBECONFIG", &relay.kubeconfig))
        .ready();
    // The watches open together and last 45 s, so 90 s hold two renewals of each.
    sleep(Duration::from_secs(20));
    let requests: usize = (0..3)
        .map(|_| relay.requests_in_half_a_minute().len())
        .sum();
    amount(
        "API requests of an idle leader, for each second",
        "requests",
        requests as f64 / 90.0,
        2.0,
    );
}
