//! `clustersAtOnce` holds across replicas, and no reservation outlasts a write that never lands.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::thread;

use serde_json::{Value, json};

use crate::support::other_webhook::{register_provider, register_webhook};
use crate::support::*;

const OLD: &str = "4.15.14";
const NEW: &str = "4.15.33";
const RULE: &str = "too-many-rollouts";
const LEASE: &str =
    "/apis/coordination.k8s.io/v1/namespaces/upgrade-guard/leases/upgrade-guard-rollouts";
const DRY_RUN: &str = "?dryRun=All";

/// `count` settled clusters, a namespace each, under a policy of their own.
fn fleet(cluster: &Cluster, name: &str, count: usize, limit: usize) -> Vec<Kubectl> {
    let fleet: Vec<_> = (0..count)
        .map(|at| cluster.namespace(&format!("{name}-{at:02}")))
        .collect();
    fleet
        .iter()
        .for_each(|ns| ns.load(&fixtures::hosted_cluster(OLD, OLD)));
    cluster.store(json!({
        "apiVersion": "upgrade-guard.dev/v1alpha1", "kind": "GuardPolicy", "metadata": {"name": name},
        "spec": {"scope": {"namespaces": [format!("{name}-*")]}, "limits": {"clustersAtOnce": limit}},
    }));
    fleet
}

fn upgrade(ns: &Kubectl, query: &str) -> Reply {
    let clusters = "/apis/hypershift.openshift.io/v1beta1/namespaces";
    let path = format!("{clusters}/{}/hostedclusters/prod{query}", ns.namespace);
    ns.request(
        "PATCH",
        &path,
        &json!({"spec": {"release": {"image": fixtures::release_image(NEW)}}}),
    )
}

fn finish(ns: &Kubectl) {
    ns.load(&fixtures::hosted_cluster(NEW, NEW));
}

#[test]
fn only_as_many_rollouts_start_as_there_are_slots() {
    let cluster = Cluster::builder().crds("hypershift").audit_log().start();
    cluster.install("manifests");
    let (racing, lost) = (
        fleet(&cluster, "race", 24, 3),
        fleet(&cluster, "lost", 3, 2),
    );
    let unlimited = cluster.namespace("unlimited");
    unlimited.load(&fixtures::hosted_cluster(OLD, OLD));
    let lease = || cluster.request("GET", LEASE, &Value::Null);
    let doomed = cluster.guard(&[]);

    an_allowed_dry_run_reads_only_near_by(&cluster, &unlimited);
    upgrade(&unlimited, "").ok();
    racing.iter().for_each(|ns| drop(upgrade(ns, DRY_RUN).ok()));
    assert_eq!(lease().code, 404, "neither of those reserves anything");

    // One write is refused by another webhook. Another hangs there while its replica is killed.
    register_provider(&lost[0], "hypershift.openshift.io", "hostedclusters");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let hanging = json!({"url": format!("https://{}", silent.local_addr().unwrap())});
    register_webhook(
        &lost[1],
        "hypershift.openshift.io",
        "hostedclusters",
        hanging,
    );
    until("the other webhooks", || {
        upgrade(&lost[1], "?dryRun=All&timeout=1s").code >= 500
    });
    assert_eq!(upgrade(&lost[0], "").code, 422);
    thread::scope(|scope| {
        let hung = scope.spawn(|| upgrade(&lost[1], ""));
        until("its reservation", || {
            lease().body.to_string().contains("lost-01/prod")
        });
        drop((doomed, silent));
        assert!(!hung.join().unwrap().succeeded());
    });
    let replicas = [cluster.guard(&[]), cluster.guard(&[])];
    let denial = upgrade(&lost[2], "");
    let names_both = ["lost-00/prod", "lost-01/prod"].map(|name| denial.message().contains(name));
    assert!(
        denial.is_denied(RULE) && names_both == [true; 2],
        "{denial:#?}"
    );

    let status = lost[2].binary().args(["status", "-A"]).run().ok();
    assert!(status.contains("lost-01/prod is starting"), "{status}");

    let replies: Vec<_> = thread::scope(|scope| {
        let edits: Vec<_> = racing
            .iter()
            .map(|ns| scope.spawn(|| upgrade(ns, "")))
            .collect();
        edits.into_iter().map(|edit| edit.join().unwrap()).collect()
    });
    let started = racing
        .iter()
        .zip(&replies)
        .filter(|(_, reply)| reply.succeeded());
    let started: Vec<_> = started.map(|(ns, _)| ns).collect();
    let refused = replies.iter().filter(|reply| reply.is_denied(RULE)).count();
    assert_eq!((started.len(), refused), (3, 21), "{replies:#?}");
    for replica in &replicas {
        let judged = replica.metric("upgrade_guard_decisions_total", &[r#"dry_run="false""#]);
        assert!(judged > 1.0, "one replica had no part in the race");
    }
    let loser = racing
        .iter()
        .find(|ns| started.iter().all(|other| other.namespace != ns.namespace));
    commands_count_other_namespaces(loser.unwrap(), &started[0].namespace);
    converge_as_flux(&racing, started);

    until("the two lost reservations to lapse", || {
        upgrade(&lost[2], DRY_RUN).succeeded()
    });
    upgrade(&lost[2], "").ok();

    // Audit mode lets it through, and keeps the record.
    let audit = json!({"spec": {"mode": "audit", "freezes": [{"until": "2999-01-01T00:00:00Z"}]}});
    finish(&lost[2]);
    let audited = cluster.namespace("lost-audited");
    audited.load(&fixtures::hosted_cluster(OLD, OLD));
    cluster.patch("guardpolicy/lost", &audit).ok();
    until("the record", || {
        let reply = upgrade(&audited, DRY_RUN);
        assert!(reply.succeeded() && reply.warnings.is_empty(), "{reply:#?}");
        let frozen = |replica: &Guard| {
            replica
                .log()
                .iter()
                .any(|line| line.to_string().contains("change-freeze"))
        };
        replicas.iter().any(frozen)
    });

    // With no way to reserve a slot, none is given away.
    cluster
        .kubectl("delete rolebinding upgrade-guard -n upgrade-guard")
        .ok();
    let late = cluster.namespace("race-late");
    late.load(&fixtures::hosted_cluster(OLD, OLD));
    let may_reserve = "auth can-i update leases/upgrade-guard-rollouts -n upgrade-guard \
                       --as system:serviceaccount:upgrade-guard:upgrade-guard";
    until("the right to be gone", || {
        !cluster.kubectl(may_reserve).succeeded()
    });
    let reply = upgrade(&late, "");
    assert!(reply.is_denied(RULE), "{reply:#?}");
    assert!(
        reply.message().contains("lacks the permission"),
        "{reply:#?}"
    );
}

fn an_allowed_dry_run_reads_only_near_by(cluster: &Cluster, ns: &Kubectl) {
    ns.load(&fixtures::node_pool("workers", OLD, OLD));
    let reads = || {
        let mut reads = BTreeMap::new();
        for event in cluster.audit_log() {
            let text = |pointer| {
                event
                    .pointer(pointer)
                    .and_then(Value::as_str)
                    .unwrap_or_default()
            };
            let (verb, resource) = (text("/verb"), text("/objectRef/resource"));
            if text("/user/username").ends_with(":upgrade-guard")
                && ["get", "list"].contains(&verb)
                && ["leases", "hostedclusters", "nodepools"].contains(&resource)
                && text("/objectRef/name") != "upgrade-guard-leader"
            {
                reads.insert(
                    text("/auditID").to_owned(),
                    format!("{verb} {resource} in {}", text("/objectRef/namespace")),
                );
            }
        }
        reads
    };
    let before = reads();
    let pool = "nodepool.hypershift.openshift.io/workers --dry-run=server";
    ns.patch(pool, &json!({"spec": {"replicas": 4}})).allowed();
    eventually("the audit log", || {
        let new = reads()
            .into_iter()
            .filter(|(id, _)| !before.contains_key(id));
        let mut new: Vec<_> = new.map(|(_, read)| read).collect();
        new.sort();
        (new == [
            "get hostedclusters in unlimited",
            "get leases in kube-system",
            "list leases in unlimited",
        ])
        .then_some(())
        .ok_or(new)
    });
}

fn commands_count_other_namespaces(ns: &Kubectl, busy: &str) {
    let edit = fixtures::hosted_cluster(NEW, OLD);
    for (words, code) in [
        ("check -f -", 1),
        ("status", 0),
        ("wait --to-start hc/prod --timeout 0", 1),
    ] {
        let mut command = ns.binary();
        let output = command
            .args(words.split(' '))
            .args(["-n", &ns.namespace])
            .run_with(&edit);
        assert!(
            output.code == Some(code) && output.stdout.contains(busy),
            "{output:#?}"
        );
    }
}

/// Flux tries every object with a dry run, and only if all pass applies them, up to the first refusal.
fn converge_as_flux<'a>(fleet: &'a [Kubectl], mut running: Vec<&'a Kubectl>) {
    let mut done = Vec::new();
    while !running.is_empty() {
        for ns in running.drain(..) {
            finish(ns);
            done.push(&ns.namespace);
        }
        let as_flux = |ns: &Kubectl, query| upgrade(&ns.as_user(FLUX), query).succeeded();
        until("the dry runs to pass", || {
            fleet.iter().all(|ns| as_flux(ns, DRY_RUN))
        });
        let waiting = || fleet.iter().filter(|ns| !done.contains(&&ns.namespace));
        until("a sync to get further", || {
            running = waiting().take_while(|ns| as_flux(ns, "")).collect();
            !running.is_empty() || waiting().next().is_none()
        });
        assert!(running.len() <= 3, "{} started", running.len());
    }
    assert_eq!(done.len(), fleet.len());
}
