//! A field that a CRD's own rule fixes is refused with 403, so that a forced apply deletes nothing.

use serde_json::{Value, json};

use super::{manifest, merged};
use crate::support::*;

const CRD: &str = "crd/hostedclusters.hypershift.openshift.io";
const OPERATOR: &str = "system:serviceaccount:hypershift:operator";

fn hosted_cluster(spec: Value) -> String {
    let settled = manifest(&fixtures::hosted_cluster("4.15.33", "4.15.33"));
    merged(&settled, json!({"spec": spec})).to_string()
}

fn uid(ns: &Kubectl) -> Value {
    ns.get("hostedcluster/prod")["metadata"]["uid"].take()
}

/// Gives the CRD a field that no built-in list knows, under these rules.
fn define_rack(cluster: &Cluster, rules: Value) {
    let open = |properties| json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": properties});
    let rack = json!({"type": "integer", "x-kubernetes-validations": rules});
    let schema = open(json!({"spec": open(json!({"rack": rack}))}));
    let path = "/spec/versions/0/schema/openAPIV3Schema";
    let patch = json!([{"op": "replace", "path": path, "value": schema}]);
    let mut command = cluster.command();
    command.args(["patch", CRD, "--type=json", "-p", &patch.to_string()]);
    command.run().ok();
}

#[test]
fn a_rule_of_the_installed_crd_is_heeded_by_the_webhook_by_check_and_in_a_snapshot() {
    let cluster = Cluster::builder().crds("hypershift").start();
    cluster.install("manifests");
    define_rack(
        &cluster,
        json!([{"rule": "self >= oldSelf", "message": "field is immutable"}]),
    );
    let _guard = cluster.guard(&[]);
    let on_rack = |rack: u32| hosted_cluster(json!({"rack": rack}));
    cluster.apply("", &on_rack(2)).ok();
    let original = uid(&cluster);

    eventually("the rule", || {
        let rehearsal = cluster.apply("--dry-run=server", &on_rack(1));
        rehearsal.when(|reply| reply.is_denied("immutable-change"))
    });
    let message = cluster
        .apply("--force", &on_rack(1))
        .denied("immutable-change");
    assert!(message.contains("spec.rack: 2 -> 1"), "{message}");
    // On these words Flux would delete the object.
    assert!(!message.contains("field is immutable"), "{message}");
    assert_eq!(uid(&cluster), original);

    let folder = tempfile::tempdir().unwrap();
    let (edit, state) = (
        folder.path().join("edit.json"),
        folder.path().join("state.yaml"),
    );
    std::fs::write(&state, cluster.binary().arg("snapshot").run().ok()).unwrap();
    for (rack, is_refused) in [(1, true), (3, false)] {
        std::fs::write(&edit, on_rack(rack)).unwrap();
        let live = cluster.binary().args(["check", "-f"]).arg(&edit).run();
        let saved = binary()
            .args(["check", "-f"])
            .arg(&edit)
            .arg("--state")
            .arg(&state)
            .run();
        for answer in [live, saved] {
            let refusal = (
                !answer.succeeded(),
                answer.stdout.contains("immutable-change"),
            );
            assert_eq!(refusal, (is_refused, is_refused), "{answer:?}");
        }
    }

    // A controller goes round the guard, which shows what the CRD's answer alone would do.
    cluster.as_user(OPERATOR).apply("--force", &on_rack(1)).ok();
    assert_ne!(uid(&cluster), original);

    define_rack(&cluster, json!([]));
    eventually("the end of the rule", || {
        cluster.apply("", &on_rack(0)).when(Output::succeeded)
    });
}

#[test]
#[ignore = "needs ../shared"]
fn a_forced_apply_leaves_a_hosted_cluster_of_the_upstream_crd_in_place() {
    let cluster = Cluster::builder().no_crds().start();
    let crd = shared("crds/openshift/hypershift.openshift.io_hostedclusters.yaml");
    cluster
        .kubectl(&format!("create -f {}", crd.display()))
        .ok();
    cluster.await_crds();
    cluster.install("manifests");
    let _guard = cluster.guard(&[]);
    let network = |operator| {
        hosted_cluster(json!({"operatorConfiguration": {"clusterNetworkOperator": operator}}))
    };
    let mtu = json!({"mtu": 1400});
    cluster
        .apply("", &network(json!({"ovnKubernetesConfig": mtu})))
        .ok();
    let original = uid(&cluster);
    for edit in [
        json!({"ovnKubernetesConfig": {"mtu": 1300}}),
        json!({}),
        json!({"ovnKubernetesConfig": mtu, "disableMultiNetwork": true}),
    ] {
        cluster
            .apply("--force", &network(edit))
            .denied("immutable-change");
        assert_eq!(uid(&cluster), original);
    }
}
