//! Through a real API server: the time that a dry run takes, and memory with 1,000 clusters.

use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::{CONTROLLER, Cluster, Guard, Kubectl, eventually, until};
use crate::{amount, fleet, floor, median, ratio, usage};

const CLUSTERS: usize = 1000;
const DRY_RUNS: usize = 600;
const WEBHOOKS: &str = "/apis/admissionregistration.k8s.io/v1";

pub fn run(churn_minutes: usize) {
    let cluster = Cluster::builder().crds("cluster.x-k8s.io").start();
    cluster.install("manifests");
    dry_runs(&cluster);

    let namespaces: Vec<_> = (0..CLUSTERS)
        .step_by(10)
        .map(|number| cluster.namespace(&fleet::namespace(number)))
        .collect();
    scope(|threads| {
        for first in 0..4 {
            let namespaces = &namespaces;
            threads.spawn(move || {
                (first..CLUSTERS).step_by(4).for_each(|number| {
                    fleet::cluster(&fleet::namespace(number), number)
                        .iter()
                        .for_each(|object| store(&namespaces[number / 10], object))
                })
            });
        }
    });
    let guard = cluster.guard(&[]);
    let pid = guard.process.pid();
    sleep(Duration::from_secs(15));
    amount(
        "Memory at rest with 1,000 clusters from an API server",
        "MiB",
        usage::memory(pid),
        40.0,
    );
    relist(&cluster, &guard, &namespaces[0]);
    amount(
        "Its peak, with a relist",
        "MiB",
        usage::peak_memory(pid).unwrap(),
        80.0,
    );
    churn(&namespaces, pid, churn_minutes);
}

/// Creates `object` as a controller would, status and all.
fn store(namespace: &Kubectl, object: &Value) {
    let (controller, path) = (namespace.as_user(CONTROLLER), namespace.path(object));
    let mut stored = controller
        .request("POST", path.rsplit_once('/').unwrap().0, object)
        .ok();
    if object["status"].is_object() {
        stored["status"] = object["status"].clone();
        controller
            .request("PUT", &format!("{path}/status"), &stored)
            .ok();
    }
}

/// The same pool in four namespaces, each with its own kind of admission.
fn dry_runs(cluster: &Cluster) {
    let (guard, certificate) = (cluster.guard(&[]), floor::certificate());
    let (_floor, port) = floor::start(&certificate);
    let only = |namespace| json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}});
    let rules = json!([{"apiGroups": ["cluster.x-k8s.io"], "apiVersions": ["*"], "operations": ["UPDATE"], "resources": ["machinedeployments"]}]);
    let create = |resource: &str, body| {
        cluster
            .request("POST", &format!("{WEBHOOKS}/{resource}"), &body)
            .ok()
    };
    let bundle = BASE64_STANDARD.encode(std::fs::read(certificate.path("tls.crt")).unwrap());
    create(
        "validatingwebhookconfigurations",
        json!({"metadata": {"name": "floor"}, "webhooks": [{
            "name": "floor.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "rules": rules, "namespaceSelector": only("floor"),
            "clientConfig": {"url": format!("https://localhost:{port}/validate"), "caBundle": bundle},
        }]}),
    );
    create(
        "validatingadmissionpolicies",
        json!({"metadata": {"name": "policy"}, "spec": {
            "matchConstraints": {"resourceRules": rules, "namespaceSelector": only("policy")},
            "validations": [{"expression": "object.spec.replicas == oldObject.spec.replicas || !oldObject.status.conditions.exists(c, c.type == 'RollingOut' && c.status == 'True')"}],
        }}),
    );
    create(
        "validatingadmissionpolicybindings",
        json!({"metadata": {"name": "policy"}, "spec": {"policyName": "policy", "validationActions": ["Deny"]}}),
    );
    cluster.route_webhooks(|_| guard.port);
    for resource in [
        "validatingwebhookconfigurations",
        "mutatingwebhookconfigurations",
    ] {
        let path = format!("{WEBHOOKS}/{resource}/upgrade-guard");
        let mut registration = cluster.request("GET", &path, &Value::Null).ok();
        let elsewhere = json!({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["none", "policy", "floor"]}]});
        registration["webhooks"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|webhook| webhook["namespaceSelector"] = elsewhere.clone());
        cluster.request("PUT", &path, &registration).ok();
    }

    let scale = json!({"spec": {"replicas": 6}});
    let pool = |name: &str, number| {
        let (namespace, objects) = (cluster.namespace(name), fleet::cluster(name, number));
        objects.iter().for_each(|object| store(&namespace, object));
        (
            format!("{}?dryRun=All", namespace.path(&objects[fleet::POOL])),
            namespace.path(&objects[0]),
        )
    };
    let [none, policy, floor, refused, allowed] = [
        ("none", 0),
        ("policy", 0),
        ("floor", 0),
        ("guard", 0),
        ("guard", 1),
    ]
    .map(|(name, number)| pool(name, number));
    let requests = [
        ("PATCH", &none.0, 200),
        ("PATCH", &policy.0, 422),
        ("PATCH", &floor.0, 200),
        ("PATCH", &refused.0, 403),
        ("PATCH", &allowed.0, 200),
        ("GET", &allowed.1, 200),
    ];
    let send = |(method, path, code): (&str, &String, u16)| {
        let sent = Instant::now();
        let reply = cluster.request(
            method,
            path,
            if method == "GET" {
                &Value::Null
            } else {
                &scale
            },
        );
        let waited = sent.elapsed().as_secs_f64() * 1000.0;
        (reply.code == code && reply.warnings.is_empty())
            .then_some(waited)
            .ok_or(reply)
    };
    for request in requests {
        eventually("admission to be in place", || send(request));
    }
    let rounds: Vec<_> = (0..DRY_RUNS)
        .map(|_| requests.map(|request| send(request).unwrap()))
        .collect();
    let [none, policy, floor, refused, allowed, read] =
        [0, 1, 2, 3, 4, 5].map(|at| median(rounds.iter().map(|round| round[at]).collect()));
    ratio(
        "Dry run with a ValidatingAdmissionPolicy that refuses",
        "ms",
        policy,
        ("no webhook", none),
        None,
    );
    ratio(
        "Dry run with the floor",
        "ms",
        floor,
        ("no webhook", none),
        None,
    );
    ratio(
        "Dry run that the guard refuses",
        "ms",
        refused,
        ("floor", floor),
        Some(1.1),
    );
    ratio(
        "Dry run of a risky edit that it allows",
        "ms",
        allowed,
        ("floor and one read", floor + read),
        Some(1.1),
    );
    cluster.redirect_service();
}

/// A restarted API server knows nothing of older resource versions, so every watch lists again.
fn relist(cluster: &Cluster, guard: &Guard, namespace: &Kubectl) {
    let lists = || guard.metric("upgrade_guard_cache_lists_total", &["machines"]);
    let before = lists();
    store(
        namespace,
        &json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a-later-version"}}),
    );
    cluster.stop_api_server();
    cluster.start_api_server();
    until("the Machines to be listed again", || lists() > before);
    sleep(Duration::from_secs(30));
}

/// Replaces Machines and sends refused edits, some 25 of each a second.
fn churn(namespaces: &[Kubectl], pid: u32, minutes: usize) {
    let (mut memory, mut names, mut replaced) = (Vec::new(), vec![None; CLUSTERS], 0);
    for _ in 0..minutes * 6 {
        let started = Instant::now();
        while started.elapsed() < Duration::from_secs(10) {
            let number = replaced * 10 % CLUSTERS;
            let (namespace, mut objects) = (
                &namespaces[number / 10],
                fleet::cluster(&fleet::namespace(number), number),
            );
            let machine = &mut objects[fleet::MACHINE];
            let old = names[number]
                .take()
                .unwrap_or_else(|| namespace.path(machine));
            machine["metadata"]["name"] = format!("replacement-{replaced}").into();
            store(namespace, machine);
            names[number] = Some(namespace.path(machine));
            namespace.request("DELETE", &old, &Value::Null).ok();
            let refusal = namespace.request(
                "PATCH",
                &namespace.path(&objects[fleet::POOL]),
                &json!({"spec": {"replicas": 6 + replaced % 50}}),
            );
            assert!(refusal.is_denied("pool-upgrading"), "{refusal:?}");
            replaced += 1;
            sleep(Duration::from_millis(25));
        }
        memory.push(usage::memory(pid));
    }
    let third = memory.len() / 3;
    let measure = format!(
        "Memory in the last third of {minutes} minutes of churn ({replaced} Machines replaced)"
    );
    ratio(
        &measure,
        "MiB",
        median(memory[2 * third..].to_vec()),
        ("first third", median(memory[..third].to_vec())),
        Some(1.05),
    );
}
