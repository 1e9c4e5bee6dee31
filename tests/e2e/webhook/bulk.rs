//! Tools that run as a person and touch every object. The requests are written from what these
//! tools send; of them only `kube-controller-manager` really runs.

use serde_json::{Value, json};

use super::*;
use crate::support::*;

fn mid_upgrade(api: Generation) -> String {
    api.standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.32.1"))
}

fn workers(api: Generation) -> Value {
    manifest(&api.deployment("workers", "v1.33.4", "small"))
}

#[track_caller]
fn patch(ns: &Kubectl, object: &Value, patch: Value) {
    assert_silent(ns.request("PATCH", &ns.path(object), &patch));
}

#[track_caller]
fn create(ns: &Kubectl, object: &Value) {
    assert_silent(ns.request("POST", &ns.collection(object), object));
}

#[test]
fn clusterctl_move_passes_in_mid_upgrade() {
    for cluster in both_generations() {
        let api = cluster.generation;
        let (source, target) = (cluster.namespace("move-from"), cluster.namespace("move-to"));
        source.load(&mid_upgrade(api));
        await_upgrading(&source, &workers(api));
        let mut all = manifests(&mid_upgrade(api));
        for object in &all {
            patch(
                &source,
                object,
                json!({"metadata": {"finalizers": ["example.com/held"]}}),
            );
        }

        let template = format!("{}?dryRun=All", source.path(&all[1]));
        let is_needed = || {
            source
                .request("DELETE", &template, &Value::Null)
                .is_denied("template-in-use")
        };
        assert!(is_needed());
        patch(&source, &all[0], json!({"spec": {"paused": true}}));
        until("the guard to see the pause", || !is_needed());
        all[0]["spec"]["paused"] = json!(true);
        for object in &all {
            create(&target, object);
        }
        // Templates go first, while they are still named.
        let mut leaving = all.clone();
        leaving.sort_by_key(|object| {
            (
                object["kind"] == "Cluster",
                object["kind"] != "VSphereMachineTemplate",
            )
        });
        for object in &leaving {
            let mark = json!({"clusterctl.cluster.x-k8s.io/delete-for-move": ""});
            patch(
                &source,
                object,
                json!([{"op": "add", "path": "/metadata/annotations", "value": mark}]),
            );
            // The API server first tries a deletion on its cached copy, and keeps that try's warnings.
            let cached = format!("{}?resourceVersion=0", source.path(object));
            until("the API server's cache to have the mark", || {
                let stored = source.request("GET", &cached, &Value::Null).ok();
                stored["metadata"]["annotations"] == mark
            });
            assert_silent(source.request("DELETE", &source.path(object), &Value::Null));
            patch(&source, object, json!({"metadata": {"finalizers": []}}));
            assert_eq!(
                source
                    .request("GET", &source.path(object), &Value::Null)
                    .code,
                404
            );
        }
        patch(&target, &all[0], json!({"spec": {"paused": false}}));
    }
}

#[test]
fn a_velero_restore_passes_in_mid_upgrade() {
    for cluster in both_generations() {
        let ns = cluster
            .namespace("restore")
            .as_user("system:serviceaccount:velero:velero");
        let backup =
            mid_upgrade(cluster.generation) + &fixtures::hosted("4.15.33", "4.15.33", "4.15.14");
        let labels = |restore: &str| json!({"metadata": {"labels": {"velero.io/backup-name": "nightly", "velero.io/restore-name": restore}}});
        // By resource name and with no status, so pools come before what they refer to.
        let mut all = manifests(&backup);
        all.sort_by_key(|object| object["kind"].to_string());
        for object in &all {
            create(&ns, &merged(object, labels("first")));
        }

        // Again with --existing-resource-policy=update, once the upgrade has resumed.
        ns.load(&backup);
        await_upgrading(&ns, &workers(cluster.generation));
        for object in &all {
            let creation = ns.request("POST", &ns.collection(object), object);
            assert_eq!(creation.code, 409, "{creation:#?}");
            patch(&ns, object, merged(object, labels("second")));
        }
    }
}

#[test]
fn a_namespace_is_deleted_in_mid_upgrade() {
    let cluster = Cluster::builder()
        .crds("cluster.x-k8s.io")
        .controller_manager()
        .start();
    cluster.install("manifests");
    let _guard = cluster.guard(&[]);
    let ns = cluster.namespace("doomed");
    ns.load(&mid_upgrade(cluster.generation));
    await_upgrading(&ns, &workers(cluster.generation));
    // The finalizer keeps the pool upgrading, and its template in use, while all else goes.
    let pool = workers(cluster.generation);
    patch(
        &ns,
        &pool,
        json!({"metadata": {"finalizers": ["example.com/held"]}}),
    );
    ns.kubectl("delete vspheremachinetemplate/small")
        .denied("template-in-use");

    cluster
        .kubectl("delete namespace doomed --wait=false")
        .warned("deletes-machines");
    let is_gone = |path: &str| ns.request("GET", path, &Value::Null).code == 404;
    let template = ns.path(&manifest(&cluster.generation.template("small", "/a")));
    until("the template's deletion", || is_gone(&template));
    patch(&ns, &pool, json!({"metadata": {"finalizers": []}}));
    until("the namespace's deletion", || {
        is_gone("/api/v1/namespaces/doomed")
    });
}

#[test]
fn a_legacy_tanzu_upgrade_passes_from_start_to_end() {
    let cluster = Cluster::shared_v1beta1();
    let (ns, api) = (cluster.namespace("tanzu"), cluster.generation);
    let (old, new) = ("v1.27.5+vmware.1", "v1.28.7+vmware.1");
    let pools = ["workers", "workers-b", "workers-c"];
    let machines = |version| {
        pools
            .map(|pool_name| api.machine(&format!("{pool_name}-0"), Some(pool_name), version))
            .concat()
    };
    ns.load(&api.standalone((old, old), (old, old)));
    ns.load(
        &(pools
            .map(|pool| api.deployment(pool, old, "small"))
            .concat()
            + &machines(old)),
    );
    let operation = |state: &str| {
        let annotation = json!({"metadata": {"annotations": {"TKGOperationInfo": state}}});
        patch(&ns, &manifest(&api.cluster()), annotation);
    };

    create(&ns, &manifest(&api.template("small-v1-28", "/a")));
    let control_plane = manifest(&api.control_plane(new, old, "small-v1-28"));
    let images = json!({"clusterConfiguration": {"imageRepository": "registry.example.com/tkg"}});
    let spec = merged(&control_plane["spec"], json!({"kubeadmConfigSpec": images}));
    patch(&ns, &control_plane, json!({"spec": spec}));
    operation("upgrade");

    ns.load(&(api.machine("prod-0", None, new) + &api.control_plane(new, new, "small-v1-28")));
    await_settled(&ns, &workers(api));
    for pool in pools {
        let pool = manifest(&api.deployment(pool, new, "small-v1-28"));
        patch(&ns, &pool, json!({"spec": pool["spec"]}));
    }
    await_upgrading(&ns, &workers(api));

    ns.load(&machines(new));
    operation("done");
    await_settled(&ns, &workers(api));
}
