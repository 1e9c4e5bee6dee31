//! Deleting whole clusters: nothing is in the way with no policy, and nothing is lost under protection.

use serde_json::{Value, json};

use super::*;
use crate::support::*;

/// The objects of a cluster with an infrastructure object, each with its status.
fn whole_cluster(api: Generation) -> Vec<Value> {
    let mut all = objects(&api.standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.33.4")));
    let reference = api.reference("infrastructure.cluster.x-k8s.io", "VSphereCluster", "prod");
    all[0]["spec"]["infrastructureRef"] = objects(&reference).remove(0);
    all.push(json!({
        "apiVersion": format!("infrastructure.cluster.x-k8s.io/{}", api.version()),
        "kind": "VSphereCluster",
        "metadata": {"name": "prod"},
        "spec": {"server": "vcenter.example"},
    }));
    // Cluster API keeps the Cluster until all else has gone.
    all[0]["metadata"]["finalizers"] = json!(["example.com/teardown"]);
    all
}

/// Stores the cluster, and gives its folder in Git once the guard has seen it.
fn set_up(ns: &Kubectl, api: Generation) -> Vec<Value> {
    let mut all = whole_cluster(api);
    all.iter().for_each(|object| drop(ns.store(object.clone())));
    all.retain(|object| object["kind"] != "Machine");
    until("the guard to see the cluster", || {
        ns.kubectl("delete kubeadmcontrolplane/prod --dry-run=server")
            .is_denied("control-plane-lost")
    });
    all
}

fn delete(ns: &Kubectl, folder: &[Value]) -> Output {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": folder});
    ns.kubectl_with(
        "delete --wait=false --ignore-not-found -f -",
        &list.to_string(),
    )
}

/// The kinds of those objects that are neither gone nor going.
fn left(ns: &Kubectl, folder: &[Value]) -> Vec<String> {
    let stays = |object: &&Value| {
        let reply = ns.request("GET", &ns.path(object), &Value::Null);
        reply.code != 404 && reply.ok()["metadata"]["deletionTimestamp"].is_null()
    };
    folder
        .iter()
        .filter(stays)
        .map(|object| object["kind"].to_string())
        .collect()
}

#[test]
fn a_cluster_is_torn_down_in_any_order_with_at_most_one_retry() {
    let (cluster, mut retries) = (Cluster::shared(), 0);
    for seed in 0..10_usize {
        let ns = cluster.namespace(&format!("teardown-{seed}"));
        let mut folder = set_up(&ns, cluster.generation);
        // The seed picks one of the 120 orders.
        let mut choice = seed * 37 + 5;
        for at in (1..folder.len()).rev() {
            folder.swap(at, choice % (at + 1));
            choice /= at + 1;
        }
        if !delete(&ns, &folder).succeeded() {
            retries += 1;
            delete(&ns, &folder).ok();
        }
        assert_eq!(left(&ns, &folder), [""; 0], "seed {seed}");
    }
    assert!(
        (1..10).contains(&retries),
        "{retries} of the orders had the control plane first"
    );
}

#[test]
fn helm_uninstalls_a_cluster() {
    let cluster = Cluster::shared();
    let (ns, chart) = (
        cluster.namespace("teardown-helm"),
        tempfile::tempdir().unwrap(),
    );
    let all = whole_cluster(cluster.generation);
    std::fs::create_dir(chart.path().join("templates")).unwrap();
    std::fs::write(
        chart.path().join("Chart.yaml"),
        "{apiVersion: v2, name: prod, version: 1.0.0}",
    )
    .unwrap();
    let folder: Vec<_> = all
        .iter()
        .filter(|object| object["kind"] != "Machine")
        .cloned()
        .collect();
    for (at, object) in folder.iter().enumerate() {
        let manifest = merged(object, json!({"status": null})).to_string();
        std::fs::write(chart.path().join(format!("templates/{at}.yaml")), manifest).unwrap();
    }
    ns.helm(&format!(
        "install prod {} --namespace teardown-helm",
        chart.path().display()
    ))
    .ok();
    all.iter()
        .filter(|object| object["kind"] == "Machine")
        .for_each(|machine| drop(ns.store(machine.clone())));
    until("the guard to see the machines", || {
        ns.kubectl("delete kubeadmcontrolplane/prod --dry-run=server")
            .is_denied("control-plane-lost")
    });
    // Helm deletes the objects of one kind together, and the kinds in no order that we can choose.
    let uninstall = || ns.helm("uninstall prod --namespace teardown-helm");
    if !uninstall().succeeded() {
        uninstall().ok();
    }
    assert_eq!(left(&ns, &folder), [""; 0]);
}

#[test]
fn a_protected_cluster_survives_a_prune_and_the_deletion_of_what_holds_it() {
    let cluster = Cluster::builder()
        .crds("cluster.x-k8s.io")
        .controller_manager()
        .start();
    cluster.install("manifests");
    let guard = cluster.guard(&[]);
    let policy = std::fs::read_to_string(repository("examples/policies/production.yaml")).unwrap();
    cluster.apply("", &policy).ok();
    let ns = cluster.namespace("prod-eu").as_user(FLUX);
    let mut folder = set_up(&ns, cluster.generation);
    until("the guard to see the policy", || {
        ns.kubectl("delete machinedeployment/workers --dry-run=server")
            .stderr
            .contains("deletion protection")
    });

    assert!(!delete(&ns, &folder).succeeded());
    for container in [
        "namespace prod-eu",
        "crd machinedeployments.cluster.x-k8s.io",
    ] {
        let denial = cluster.kubectl(&format!("delete --wait=false {container}"));
        assert!(
            !denial.succeeded() && denial.stderr.contains("[deletes-machines]"),
            "{denial:#?}"
        );
    }
    folder.retain(|object| object["kind"] != "VSphereMachineTemplate");
    assert_eq!(left(&ns, &folder).len(), 4);

    let reviews = || guard.metric("upgrade_guard_review_duration_seconds_count", &[]);
    let before = reviews();
    assert!(before > 0.0);
    cluster
        .kubectl("delete namespace upgrade-guard --dry-run=server")
        .allowed();
    assert_eq!(
        reviews(),
        before,
        "the guard is not asked about its own namespace"
    );

    drop(guard);
    delete(&ns, &folder).ok();
    assert_eq!(left(&ns, &folder), [""; 0], "a deletion fails open");
}
