//! The set of kinds that the guard follows changes under it.

use super::*;

const TALOS_CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: taloscontrolplanes.controlplane.cluster.x-k8s.io}
spec:
  group: controlplane.cluster.x-k8s.io
  scope: Namespaced
  names: {kind: TalosControlPlane, plural: taloscontrolplanes}
  versions: [{name: v1alpha3, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
";

#[test]
fn kinds_are_followed_as_they_come_and_dropped_as_they_go() {
    let cluster = Cluster::builder().no_crds().start();
    cluster.install("manifests");
    let guard = cluster.guard(&[]);
    let follows = |resource: &str| {
        http_get(guard.probe_port, "/metrics")
            .unwrap()
            .1
            .contains(resource)
    };
    let namespaces = cluster.get("namespaces")["items"].as_array().unwrap().len() as f64;
    let cached = || guard.metric("upgrade_guard_cache_objects", &[]) - namespaces;
    assert_eq!(cached(), 0.0);

    // From the first moment, the edit is refused or the guard says that it cannot be sure.
    cluster.install_crds(cluster.generation, "hypershift");
    cluster.load(&fixtures::hosted_cluster("4.15.33", "4.15.14"));
    cluster.load(&fixtures::node_pool("workers", "4.15.14", "4.15.14"));
    let image = json!({"spec": {"release": {"image": fixtures::release_image("4.15.33")}}});
    cluster.patch(POOL, &image).denied("cluster-upgrading");

    // More than a page of them.
    let mut pool = objects(&fixtures::node_pool("pool", "4.15.14", "4.15.14")).remove(0);
    let (controller, pools) = (cluster.as_user(CONTROLLER), cluster.collection(&pool));
    for index in 0..120 {
        pool["metadata"]["name"] = format!("pool-{index}").into();
        controller.request("POST", &pools, &pool).ok();
    }
    let listed = cluster.binary().args(["audit", "-o", "json"]).run().json();
    assert_eq!(listed["results"].as_array().unwrap().len(), 122);
    until("every object", || cached() == 122.0);

    cluster
        .kubectl("delete crd nodepools.hypershift.openshift.io")
        .ok();
    until("the kind to be dropped", || {
        !follows("nodepools.hypershift.openshift.io")
    });
    assert_eq!(cached(), 1.0);
    assert!(follows("hostedclusters.hypershift.openshift.io"));

    // A control plane that no profile names is followed once a Cluster refers to it.
    cluster.install_crds(cluster.generation, "clusters.cluster.x-k8s.io");
    cluster.apply("", TALOS_CRD).ok();
    cluster.await_crds();
    until("Clusters to be followed", || {
        follows("clusters.cluster.x-k8s.io")
    });
    assert!(!follows("taloscontrolplanes"));
    cluster.load(&cluster.generation.cluster().replace("Kubeadm", "Talos"));
    until("its control plane to be followed", || {
        follows("taloscontrolplanes")
    });

    // A kind that can never be listed does not keep a new replica from judging the others.
    let kind = json!({"group": "controlplane.cluster.x-k8s.io", "kind": "TalosControlPlane", "role": "controlPlane", "fieldSelector": "spec.absent=1"});
    let spec = json!({"profiles": [{"name": "unlistable", "kinds": [kind]}]});
    cluster.apply("", &policy("unlistable", spec)).ok();
    let second = cluster.guard(&[]);
    assert!(second.metric("upgrade_guard_cache_stale_seconds", &["taloscontrolplanes"]) > 0.0);
}
