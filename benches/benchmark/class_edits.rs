//! The time that a class edit takes, and what it costs the reviews beside it.

use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use serde_json::{Value, json};

use crate::memory::store;
use crate::reviews::{ALLOWED, REFUSED, ROUNDS, Served, pool_reviews, review, serve};
use crate::support::{Cluster, Guard, Scratch, eventually};
use crate::{amount, fleet, median, ratio, usage};

/// Changes a file on every machine, through the last fifth of the patches.
fn new_file(patches: usize) -> Value {
    let mut spec = fleet::class_with(patches)["spec"].take();
    for patch in patches * 4 / 5..patches {
        let operation = &mut spec["patches"][patch]["definitions"][0]["jsonPatches"][0];
        let template = &mut operation["valueFrom"]["template"];
        let text = template.as_str().unwrap();
        *template = text
            .replace("lower", "upper")
            .replace("site-", "place-")
            .into();
    }
    json!({"spec": spec})
}

fn new_description() -> Value {
    let mut spec = fleet::class()["spec"].take();
    spec["patches"][0]["description"] = "Tags each machine with its site.".into();
    json!({"spec": spec})
}

fn class_review(edit: &Value) -> [Bytes; 1] {
    let class = fleet::class_with(edit["spec"]["patches"].as_array().unwrap().len());
    [review("operator", "clusterclasses", class, edit)]
}

fn replaces_all(clusters: usize) -> String {
    format!("replaces {} machines in {clusters} clusters", clusters * 13)
}

pub fn run(certificate: &Scratch, thousand: &Served) {
    let milliseconds = |served: &Served, edit: &Value, expected: &str| {
        let reviews = class_review(edit);
        let load = served.load(&reviews, expected);
        median(
            (0..ROUNDS)
                .map(|_| load.run(certificate, 1).p99 / 1000.0)
                .collect(),
        )
    };
    let hundred = serve(100, &[], certificate);
    let few = milliseconds(&hundred, &new_file(15), &replaces_all(100));
    let many = milliseconds(thousand, &new_file(15), &replaces_all(1000));
    amount(
        "Time for a class edit over 1,000 clusters with distinct variables",
        "ms",
        many,
        100.0,
    );
    ratio(
        "The same class edit",
        "ms",
        many,
        ("100 clusters", few),
        Some(12.0),
    );
    ratio(
        "Time for a class edit over 100 clusters, with 150 patches",
        "ms",
        milliseconds(&hundred, &new_file(150), &replaces_all(100)),
        ("15 patches", few),
        Some(12.0),
    );
    let described = milliseconds(thousand, &new_description(), ALLOWED);
    amount(
        "Time for an edit of one patch's description",
        "ms",
        described,
        10.0,
    );
    small_reviews_beside(certificate, thousand);
}

/// One class edit follows another for as long as the small reviews take.
fn small_reviews_beside(certificate: &Scratch, thousand: &Served) {
    let scales = pool_reviews(1000, "operator", &json!({"spec": {"replicas": 6}}));
    let p99 = || thousand.load(&scales, REFUSED).run(certificate, 8000).p99;
    let (edits, expected) = (class_review(&new_file(15)), replaces_all(1000));
    let class_edit = thousand.load(&edits, &expected);
    let beside_edits = || {
        let is_done = AtomicBool::new(false);
        std::thread::scope(|threads| {
            threads.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    class_edit.run(certificate, 1);
                }
            });
            let p99 = p99();
            is_done.store(true, Ordering::Relaxed);
            p99
        })
    };
    let (idle, busy): (Vec<_>, Vec<_>) = (0..ROUNDS).map(|_| (p99(), beside_edits())).unzip();
    let measure = "p99 of a refusal while class edits over 1,000 clusters are judged";
    ratio(
        measure,
        "µs",
        median(busy),
        ("with none", median(idle)),
        Some(3.0),
    );
}

/// A refusal is decided once. An edit that passes also makes its fresh reads and looks for a slot.
pub fn through_api_server(cluster: &Cluster, guard: &Guard) {
    const DRY_RUNS: usize = 40;
    let (classes, tenant) = (cluster.namespace("classes"), cluster.namespace("tenant"));
    let mut class = fleet::class();
    class["metadata"]["name"] = "own".into();
    for object in fleet::class_templates().iter().chain([&class]) {
        store(&classes, object);
    }
    let add_cluster = |number| {
        let mut objects = fleet::cluster("tenant", number);
        objects[0]["spec"]["topology"]["classRef"]["name"] = "own".into();
        objects.iter().for_each(|object| store(&tenant, object));
    };
    (0..100)
        .filter(|number| !fleet::is_upgrading(*number))
        .for_each(add_cluster);
    cluster.load(
        "{apiVersion: upgrade-guard.dev/v1alpha1, kind: GuardPolicy, metadata: {name: slots},
          spec: {scope: {namespaces: [tenant]}, limits: {clustersAtOnce: 100}}}",
    );
    let (path, edit) = (format!("{}?dryRun=All", classes.path(&class)), new_file(15));
    let cpu = |code: u16, clusters: &str| {
        let send = || {
            let reply = cluster.request("PATCH", &path, &edit);
            let is_rendered = format!("{reply:?}").contains(clusters);
            (reply.code == code && is_rendered)
                .then_some(())
                .ok_or(reply)
        };
        eventually("the cache to hold the clusters", send);
        let before = usage::cpu(guard.process.pid());
        (0..DRY_RUNS).for_each(|_| send().unwrap());
        (usage::cpu(guard.process.pid()) - before) / DRY_RUNS as f64 / 1000.0
    };
    let allowed = cpu(200, "90 clusters");
    add_cluster(0);
    let measure = "CPU for an allowed class edit over 90 clusters, with its reads and a limit";
    ratio(
        measure,
        "ms",
        allowed,
        ("a refused one", cpu(403, "91 clusters")),
        Some(2.0),
    );
}
