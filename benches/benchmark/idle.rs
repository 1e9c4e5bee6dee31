//! What a replica asks of the API server while nothing happens.

use std::thread::sleep;
use std::time::Duration;

use crate::amount;
use crate::support::{Cluster, Relay};

/// The one replica also leads, and follows every kind that the tests install.
pub fn run() {
    let cluster = Cluster::builder().start();
    cluster.install("manifests");
    cluster.load("{apiVersion: upgrade-guard.dev/v1alpha1, kind: GuardPolicy, metadata: {name: a}, spec: {}}");
    let relay = Relay::start(&cluster.kubeconfig_of("upgrade-guard", "upgrade-guard"));
    let mut serve = cluster.serve_command();
    let _guard = cluster
        .spawn_guard(serve.env("KUBECONFIG", &relay.kubeconfig))
        .ready();
    // The first watch ends after 20 seconds.
    sleep(Duration::from_secs(20));
    let halves = [(); 2].map(|()| relay.requests_in_half_a_minute().len());
    amount(
        "API requests of an idle leader in 30 s, the worse of two",
        "requests",
        halves[0].max(halves[1]) as f64,
        20.0,
    );
}
