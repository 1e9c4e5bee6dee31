//! Memory with 1,000 clusters, filled from a real API server.

use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{CONTROLLER, Cluster, Guard, Kubectl, until};
use crate::{amount, fleet, median, ratio, usage};

const CLUSTERS: usize = 1000;

pub fn run(churn_minutes: usize) {
    let cluster = Cluster::builder().crds("cluster.x-k8s.io").start();
    cluster.install("manifests");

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
    ratio(
        "Of that, heap and stacks",
        "MiB",
        usage::heap(pid),
        ("all", usage::memory(pid)),
        None,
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
pub fn store(namespace: &Kubectl, object: &Value) {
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
        // File pages that the kernel drops meanwhile could hide a leak.
        memory.push(usage::heap(pid));
    }
    let third = memory.len() / 3;
    let measure = format!(
        "Heap in the last third of {minutes} minutes of churn ({replaced} Machines replaced)"
    );
    ratio(
        &measure,
        "MiB",
        median(memory[2 * third..].to_vec()),
        ("first third", median(memory[..third].to_vec())),
        Some(1.05),
    );
}
