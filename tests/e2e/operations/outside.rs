//! `--register-url`, from an empty cluster and back.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::client::{Offline, fails_to_start, logged};
use crate::support::{Cluster, Generation, Guard, eventually, fixtures, free_port, until};

const SCALE: &str = "scale nodepool.hypershift.openshift.io/workers --replicas 4 --dry-run=server";

fn registrations(cluster: &Cluster) -> usize {
    let count = |kind| {
        let path = format!("/apis/admissionregistration.k8s.io/v1/{kind}webhookconfigurations");
        cluster.request("GET", &path, &Value::Null).ok()["items"]
            .as_array()
            .unwrap()
            .len()
    };
    count("validating") + count("mutating")
}

fn register(cluster: &Cluster, flags: &[String]) -> Guard {
    let port = free_port();
    let mut serve = cluster.binary();
    serve
        .arg("serve")
        .arg(format!("--register-url=https://127.0.0.1:{port}"))
        .args(flags);
    let guard = Guard::spawn_on(port, &mut serve).ready();
    until("the registration", || {
        !logged(&guard, "registered").is_empty()
    });
    guard
}

#[test]
fn it_registers_in_a_cluster_with_no_crds_follows_them_as_they_come_and_go_and_unregisters() {
    let cluster = Cluster::builder().no_crds().start();
    let killed = register(&cluster, &[]);
    assert_eq!(registrations(&cluster), 2);

    // Only the cache can say that this pool's control plane is upgrading.
    cluster.install_crds(Generation::V1beta2, "hypershift");
    let ns = cluster.namespace("clusters");
    ns.load(
        &(fixtures::hosted_cluster("4.15.33", "4.15.14")
            + &fixtures::node_pool("workers", "4.15.14", "4.15.14")),
    );
    let change = json!({"spec": {"platform": {"aws": {"instanceType": "m7i.2xlarge"}}}});
    let edit = || {
        ns.patch(
            "nodepool.hypershift.openshift.io/workers --dry-run=server",
            &change,
        )
    };
    eventually("the new CRDs", || {
        edit().when(|reply| reply.is_denied("cluster-upgrading"))
    });
    cluster
        .kubectl("delete crd hostedclusters.hypershift.openshift.io")
        .ok();
    eventually("the CRD's removal", || {
        edit().when(|reply| reply.succeeded() && reply.stderr.is_empty())
    });

    // The next process takes over what a killed one left, here with a certificate from files.
    drop(killed);
    let mounted = Offline::new();
    let flag =
        |name: &str, file: &str| format!("--tls-{name}={}", mounted.files.path(file).display());
    let mut guard = register(&cluster, &[flag("cert", "tls.crt"), flag("key", "tls.key")]);
    ns.load(&fixtures::node_pool("workers", "4.15.33", "4.15.14"));
    eventually("the second guard", || {
        ns.kubectl(SCALE)
            .when(|reply| reply.is_denied("pool-upgrading"))
    });
    guard.process.signal(Signal::SIGINT);
    assert!(guard.process.wait().success());
    assert_eq!(registrations(&cluster), 0);
}

#[test]
fn it_will_not_replace_an_installed_guard() {
    let cluster = Cluster::shared();
    let url = format!("--register-url=https://127.0.0.1:{}", free_port());
    let error = fails_to_start(
        cluster
            .binary()
            .args(["serve", "--listen=127.0.0.1:0", &url]),
    );
    assert!(error.contains("is installed in this cluster"), "{error}");
    let stored = cluster.get("validatingwebhookconfiguration upgrade-guard");
    assert_eq!(
        stored["webhooks"][0]["clientConfig"]["service"]["name"],
        "upgrade-guard"
    );
}
