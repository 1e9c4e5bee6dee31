//! Single kinds that a starting replica cannot read, or that are very large.

use std::net::TcpListener;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::operations::flood::peak_memory;
use crate::support::*;

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const POLICIES: &str = "guardpolicies.upgrade-guard.dev";
const MACHINES: &str = "machines.cluster.x-k8s.io";
const TEMPLATES: &str = "vspheremachinetemplates.infrastructure.cluster.x-k8s.io";

/// Adds a preferred version, which only the conversion webhook at this port can produce. The
/// stored version goes on working.
fn convert_through(cluster: &Cluster, crd: &str, port: u16) {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": {"url": format!("https://127.0.0.1:{port}")}});
    let patch = json!([
        {"op": "add", "path": "/spec/versions/-", "value": {"name": "v9", "served": true, "storage": false, "schema": schema}},
        {"op": "add", "path": "/spec/conversion", "value": {"strategy": "Webhook", "webhook": webhook}},
    ]);
    cluster
        .request("PATCH", &format!("{CRDS}/{crd}"), &patch)
        .ok();
    let (_, group) = crd.split_once('.').unwrap();
    until("the version to be served", || {
        let served = cluster.request("GET", &format!("/apis/{group}/v9"), &Value::Null);
        served.succeeded()
    });
}

fn repair(cluster: &Cluster, crd: &str) {
    let patch = json!([
        {"op": "remove", "path": "/spec/versions/1"},
        {"op": "add", "path": "/spec/conversion", "value": {"strategy": "None"}},
    ]);
    cluster
        .request("PATCH", &format!("{CRDS}/{crd}"), &patch)
        .ok();
}

#[test]
fn a_replica_starts_without_a_broken_kind_says_so_and_rests_once_all_is_mended() {
    let cluster = Cluster::builder().start();
    let generation = cluster.generation;
    cluster.load(&generation.standalone(("v1.33.1", "v1.33.1"), ("v1.33.1", "v1.32.4")));
    cluster.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.33"));
    cluster.install("manifests");
    cluster.load("{apiVersion: upgrade-guard.dev/v1alpha1, kind: GuardPolicy, metadata: {name: a}, spec: {}}");

    let (hanging, closed) = (TcpListener::bind("127.0.0.1:0").unwrap(), free_port());
    convert_through(&cluster, TEMPLATES, hanging.local_addr().unwrap().port());
    convert_through(&cluster, MACHINES, closed);
    convert_through(&cluster, POLICIES, closed);
    let relay = Relay::start(&cluster.kubeconfig_of("upgrade-guard", "upgrade-guard"));
    relay.treatment().throttled = Some("/hostedclusters");
    let guard = cluster.spawn_guard(cluster.serve_command().env("KUBECONFIG", &relay.kubeconfig));
    let unread = |resource| guard.metric("upgrade_guard_cache_unread", &[resource]);

    // With no policies it would not even know its mode, so it waits for them.
    until("the probe port", || {
        http_get(guard.probe_port, "/healthz").is_ok()
    });
    until("each fault to show", || {
        [POLICIES, MACHINES, TEMPLATES, "hostedclusters"].map(unread) == [1.0; 4]
    });
    sleep(Duration::from_secs(1));
    assert_eq!(http_get(guard.probe_port, "/readyz").unwrap().0, 503);
    repair(&cluster, POLICIES);
    until("readiness", || {
        http_get(guard.probe_port, "/readyz").unwrap().0 == 200
    });
    cluster.await_webhooks();

    let edit = |yaml: String, patch: &Value| {
        let path = cluster.path(&objects(&yaml)[0]) + "?dryRun=All";
        cluster.request("PATCH", &path, patch)
    };
    let resize = json!({"spec": {"replicas": 4}});
    let node_pool = || {
        edit(
            fixtures::node_pool("workers", "4.15.33", "4.15.33"),
            &resize,
        )
    };
    let deployment = || {
        edit(
            generation.deployment("workers", "v1.33.1", "small"),
            &resize,
        )
    };
    let warns =
        |reply: &Reply, words: &str| reply.warnings.iter().any(|warning| warning.contains(words));

    let reply = node_pool();
    assert!(
        reply.succeeded() && warns(&reply, "without hostedclusters"),
        "{reply:#?}"
    );
    // Only its Machine shows that this pool is upgrading.
    let reply = deployment();
    assert!(
        reply
            .message()
            .contains("has not been able to read the Machines"),
        "{reply:#?}"
    );
    let pause = json!({"spec": {"paused": true}});
    edit(generation.deployment("workers", "v1.33.1", "small"), &pause).ok();

    repair(&cluster, MACHINES);
    let reply = eventually("the Machines to count", || {
        let reply = deployment();
        match reply.is_denied("pool-upgrading") {
            true => Ok(reply),
            false => Err(reply),
        }
    });
    assert!(
        warns(&reply, "without vspheremachinetemplates"),
        "{reply:#?}"
    );

    relay.treatment().throttled = None;
    drop(hanging);
    repair(&cluster, TEMPLATES);
    until("every kind to be current", || {
        guard.metric("upgrade_guard_cache_stale_seconds", &[]) == 0.0
    });
    assert_eq!(node_pool().warnings, [""; 0]);

    assert_eq!(guard.metric("upgrade_guard_leader", &[]), 1.0);
    let requests = relay.requests_in_half_a_minute();
    let (watches, others): (Vec<_>, Vec<_>) = requests
        .iter()
        .partition(|line| line.contains("watch=true"));
    let (_, metrics) = http_get(guard.probe_port, "/metrics").unwrap();
    let kinds = metrics
        .matches("\nupgrade_guard_cache_stale_seconds{")
        .count();
    assert!(watches.len() <= kinds + 5, "{watches:#?}");
    // A renewal of the token may fall into this half minute, and makes about 15 requests.
    assert!((1..=35).contains(&others.len()), "{others:#?}");
}

#[test]
fn three_hundred_templates_of_a_megabyte_take_under_half_of_the_memory_limit() {
    let cluster = Cluster::builder()
        .crds("vspheremachinetemplates")
        .api_server_flags("--watch-cache=false")
        .start();
    let templates = objects(&cluster.generation.template("small", "pool"));
    let (mut template, collection) = (templates[0].clone(), cluster.collection(&templates[0]));
    // The cache keeps the content of a class's templates, where it is small.
    template["metadata"]["ownerReferences"] = json!([{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "name": "a", "uid": "1"}]);
    // Small ones come first, so that no page's size can be told from the one before.
    for number in 0..400 {
        let bytes = if number < 100 { 1 } else { 1_000_000 };
        template["metadata"]["name"] = format!("template-{number:03}").into();
        template["spec"]["template"]["spec"]["resourcePool"] = "x".repeat(bytes).into();
        cluster.request("POST", &collection, &template).ok();
    }
    cluster.install("manifests");
    let guard = cluster.spawn_guard(&mut cluster.serve_command());
    until("the probe port", || {
        http_get(guard.probe_port, "/healthz").is_ok()
    });
    // A debug build on a busy machine reads slowly, so each step has its own time limit.
    for count in (150..=400).step_by(50) {
        until(&format!("{count} templates"), || {
            guard.metric("upgrade_guard_cache_objects", &[]) >= f64::from(count)
        });
    }
    let peak = peak_memory(&guard.ready()).unwrap();
    eprintln!("peak memory: {peak} MiB");
    assert!(peak < 128, "{peak} MiB");
}
