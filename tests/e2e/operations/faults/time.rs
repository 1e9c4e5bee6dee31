//! Faults that break no connection: a cluster that goes back in time, watches that fall silent, and
//! clocks that disagree.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::*;

const OLD: &str = "4.15.14";
const NEW: &str = "4.15.33";

/// An edit of the pool that is refused while the cache says that its control plane upgrades.
fn edit(cluster: &Cluster) -> Reply {
    let pool = cluster.path(&objects(&fixtures::node_pool("workers", OLD, OLD))[0]);
    let change = json!({"spec": {"platform": {"aws": {"instanceType": "m7i.2xlarge"}}}});
    cluster.request("PATCH", &format!("{pool}?dryRun=All"), &change)
}

#[track_caller]
fn await_verdict(cluster: &Cluster, what: &str, is_it: impl Fn(&Reply) -> bool) -> Duration {
    let began = Instant::now();
    eventually(what, || {
        let reply = edit(cluster);
        if is_it(&reply) { Ok(()) } else { Err(reply) }
    });
    began.elapsed()
}

fn is_clean(reply: &Reply) -> bool {
    reply.succeeded() && reply.warnings.is_empty()
}

/// Starts an upgrade that the cache has seen.
fn upgrade(cluster: &Cluster, guard: &Guard) {
    cluster.load(&fixtures::hosted_cluster(NEW, OLD));
    // A refusal may come from a fresh read, but the scan sees only the cache.
    until("the cache to hold the upgrade", || {
        guard.metric("upgrade_guard_upgrades", &["upgrading"]) > 0.0
    });
}

fn start() -> Cluster {
    let cluster = Cluster::builder().crds("hypershift").start();
    cluster.load(&fixtures::hosted(OLD, OLD, OLD));
    cluster.install("manifests");
    cluster
}

#[test]
fn a_restore_of_etcd_is_noticed_within_45_seconds() {
    let cluster = start();
    let guard = cluster.guard(&[]);
    let snapshot = cluster.snapshot_etcd();
    let write = |times| {
        for count in 0..times {
            let label = json!({"metadata": {"labels": {"count": format!("{count}")}}});
            cluster
                .request("PATCH", "/api/v1/namespaces/default", &label)
                .ok();
        }
    };

    // As Kubernetes prescribes it. The revision soon overtakes the lost one, and so shows nothing.
    upgrade(&cluster, &guard);
    cluster.stop_api_server();
    cluster.restore_etcd(&snapshot);
    cluster.start_api_server();
    write(50);
    let took = await_verdict(&cluster, "the lost upgrade to be forgotten", is_clean);
    assert!(took.as_secs() < 45, "{took:?}");

    // Under a running API server, whose own cache then keeps the lost future too.
    write(200);
    cluster.load(&fixtures::hosted_cluster(NEW, OLD));
    await_verdict(&cluster, "a refusal", |reply| {
        reply.is_denied("cluster-upgrading")
    });
    cluster.restore_etcd(&snapshot);
    let took = await_verdict(&cluster, "the restore to be named", |reply| {
        reply
            .warnings
            .iter()
            .any(|line| line.contains("etcd was restored"))
    });
    assert!(took.as_secs() < 45, "{took:?}");
}

#[test]
fn silent_watches_are_replaced_and_a_hold_keeps_the_api_server_s_time() {
    let cluster = start();
    let relay = Relay::start(&cluster.kubeconfig_of("upgrade-guard", "upgrade-guard"));
    // The guard's clock is an hour fast. Holds are placed with a slow clock and with a fast one.
    let hour = SignedDuration::from_hours(1);
    relay.treatment().clock_ahead = -hour;
    let mut serve = cluster.serve_command();
    let guard = cluster
        .spawn_guard(serve.env("KUBECONFIG", &relay.kubeconfig))
        .ready();
    cluster.await_webhooks();

    let laptop = Relay::start(&cluster.kubeconfig);
    let hold = |ahead: SignedDuration| {
        laptop.treatment().clock_ahead = ahead;
        let mut hold = binary();
        hold.env("KUBECONFIG", &laptop.kubeconfig);
        hold.args("hold --yes -n default --reason test --for 1m".split(' '))
            .run()
            .ok();
        let leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
        let lease = cluster.request("GET", leases, &Value::Null).ok()["items"][0].take();
        let renewed: Timestamp = lease["spec"]["renewTime"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap();
        let error = renewed.duration_since(Timestamp::now() + ahead).abs();
        assert!(error.as_secs() < 30, "{lease:#}");
        format!("{leases}/{}", lease["metadata"]["name"].as_str().unwrap())
    };
    let release = |lease: String| cluster.request("DELETE", &lease, &Value::Null).ok();
    release(hold(hour));
    let lease = hold(-hour);
    await_verdict(&cluster, "the hold to count", |reply| {
        reply.is_denied("held")
    });
    release(lease);
    await_verdict(&cluster, "the hold to end", is_clean);

    relay.treatment().clock_ahead = SignedDuration::ZERO;
    upgrade(&cluster, &guard);
    {
        let mut treatment = relay.treatment();
        treatment.silenced = treatment.requests.len();
    }
    cluster.load(&fixtures::hosted_cluster(NEW, NEW));
    assert!(edit(&cluster).is_denied("cluster-upgrading"));
    await_verdict(&cluster, "the end of the upgrade to be seen", is_clean);
}
