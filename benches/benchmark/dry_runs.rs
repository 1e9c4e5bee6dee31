//! The time that a dry run takes through a real API server.

use std::time::Instant;

use data_encoding::BASE64;
use serde_json::{Value, json};

use crate::memory::store;
use crate::support::{Cluster, eventually};
use crate::{class_edits, fleet, floor, median, ratio};

const DRY_RUNS: usize = 600;
const WEBHOOKS: &str = "/apis/admissionregistration.k8s.io/v1";

/// The same pool in several namespaces, each with its own kind of admission.
pub fn run() {
    let cluster = Cluster::builder().crds("cluster.x-k8s.io").start();
    cluster.install("manifests");
    let (guard, certificate) = (cluster.guard(&[]), floor::certificate());
    let (_floor, port) = floor::start(&certificate);
    let only = |namespace| json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}});
    let rules = json!([{"apiGroups": ["cluster.x-k8s.io"], "apiVersions": ["*"], "operations": ["UPDATE"], "resources": ["machinedeployments"]}]);
    let create = |resource: &str, body| {
        cluster
            .request("POST", &format!("{WEBHOOKS}/{resource}"), &body)
            .ok()
    };
    let bundle = BASE64.encode(&std::fs::read(certificate.path("tls.crt")).unwrap());
    let to_floor = json!({"url": format!("https://localhost:{port}/validate"), "caBundle": bundle});
    create(
        "validatingwebhookconfigurations",
        json!({"metadata": {"name": "floor"}, "webhooks": [{
            "name": "floor.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "rules": rules, "namespaceSelector": only("floor"),
            "clientConfig": to_floor,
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
        let elsewhere = json!({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["none", "policy", "floor", "conditions"]}]});
        registration["webhooks"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|webhook| webhook["namespaceSelector"] = elsewhere.clone());
        cluster.request("PUT", &path, &registration).ok();
        // This shows what the API server spends on the matchConditions and on a second call.
        registration["metadata"] = json!({"name": "conditions"});
        for webhook in registration["webhooks"].as_array_mut().unwrap() {
            (webhook["namespaceSelector"], webhook["clientConfig"]) =
                (only("conditions"), to_floor.clone());
        }
        create(resource, registration);
    }

    let no_holds = json!({"scope": {"namespaces": ["unheld"]}, "rules": {"held": "off"}});
    cluster.request("POST", "/apis/upgrade-guard.dev/v1alpha1/guardpolicies", &json!({"apiVersion": "upgrade-guard.dev/v1alpha1", "kind": "GuardPolicy", "metadata": {"name": "unheld"}, "spec": no_holds})).ok();

    let scale = json!({"spec": {"replicas": 6}});
    let pool = |name: &str, number| {
        let (namespace, objects) = (cluster.namespace(name), fleet::cluster(name, number));
        objects.iter().for_each(|object| store(&namespace, object));
        (
            format!("{}?dryRun=All", namespace.path(&objects[fleet::POOL])),
            namespace.path(&objects[0]),
        )
    };
    let [none, policy, floor, conditions, refused, allowed, unheld] = [
        ("none", 0),
        ("policy", 0),
        ("floor", 0),
        ("conditions", 0),
        ("guard", 0),
        ("guard", 1),
        ("unheld", 1),
    ]
    .map(|(name, number)| pool(name, number));
    let requests = [
        ("PATCH", &none.0, 200),
        ("PATCH", &policy.0, 422),
        ("PATCH", &floor.0, 200),
        ("PATCH", &conditions.0, 200),
        ("PATCH", &refused.0, 403),
        ("PATCH", &allowed.0, 200),
        ("PATCH", &unheld.0, 200),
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
    let [
        none,
        policy,
        floor,
        conditions,
        refused,
        allowed,
        unheld,
        read,
    ] = std::array::from_fn(|at| median(rounds.iter().map(|round| round[at]).collect()));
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
        "Dry run with the floor, registered as the guard is",
        "ms",
        conditions,
        ("floor", floor),
        None,
    );
    ratio(
        "Dry run that the guard refuses",
        "ms",
        refused,
        ("floor", floor),
        Some(1.15),
    );
    ratio(
        "Dry run of a risky edit that it allows",
        "ms",
        allowed,
        ("floor and one read", floor + read),
        Some(1.15),
    );
    ratio(
        "The same",
        "ms",
        allowed,
        ("that floor and one read", conditions + read),
        None,
    );
    ratio(
        "The same with the rule `held` off",
        "ms",
        unheld,
        ("floor and one read", floor + read),
        None,
    );
    class_edits::through_api_server(&cluster, &guard);
}
