//! Our explanation is the one shown, ahead of a provider's webhook and a CRD's own rule.

use serde_json::json;

use super::NODE_POOL;
use crate::support::other_webhook::{VAGUE, register_provider};
use crate::support::*;

#[test]
fn a_forced_apply_shows_our_message_and_deletes_nothing() {
    let cluster = Cluster::shared();
    let ns = cluster.namespace("competitor");
    let template = |pool| cluster.generation.template("small", pool);
    let uid = || ns.get("vspheremachinetemplate/small")["metadata"]["uid"].take();
    ns.apply("", &template("/a")).ok();
    register_provider(
        &ns,
        "infrastructure.cluster.x-k8s.io",
        "vspheremachinetemplates",
    );
    eventually("the provider's webhook", || {
        let label = ns.kubectl("label vspheremachinetemplate/small a=b --dry-run=server");
        label.when(|reply| reply.stderr.contains(VAGUE))
    });
    let original = uid();

    for _ in 0..3 {
        let message = ns
            .apply("--force", &template("/b"))
            .denied("immutable-change");
        assert!(!message.contains(VAGUE), "{message}");
    }
    assert_eq!(uid(), original);

    // A controller goes round the guard, which shows what the provider's answer alone would do.
    ns.as_user(CONTROLLER)
        .apply("--force", &template("/b"))
        .ok();
    assert_ne!(uid(), original);
}

/// Under the upstream CRD a CEL rule refuses the first edit with 422, and nothing the second.
#[test]
fn hypershift_fields_are_explained_whether_or_not_their_crd_enforces_them() {
    let ns = Cluster::shared().namespace("competitor-cel");
    ns.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.33"));
    let in_place = json!({"spec": {"management": {"upgradeType": "InPlace"}}});
    let message = ns.patch(NODE_POOL, &in_place).denied("immutable-change");
    assert!(message.contains("upgradeType"), "{message}");

    let other = json!({"spec": {"networking": {"networkType": "Other"}}});
    let message = ns
        .patch("hostedcluster/prod", &other)
        .denied("immutable-change");
    assert!(message.contains("networkType"), "{message}");
}

#[test]
fn a_forced_apply_of_a_version_that_cluster_api_refuses_deletes_no_cluster() {
    let cluster = Cluster::shared();
    let ns = cluster.namespace("competitor-topology");
    let at = |version: &str| {
        let topology = json!({"classRef": {"name": "standard"}, "version": version});
        let api_version = "cluster.x-k8s.io/v1beta2";
        json!({"apiVersion": api_version, "kind": "Cluster", "metadata": {"name": "prod"}, "spec": {"topology": topology}})
    };
    let uid = || ns.get("cluster.cluster.x-k8s.io/prod")["metadata"]["uid"].take();
    ns.apply("", &at("v1.33.4").to_string()).ok();
    register_provider(&ns, "cluster.x-k8s.io", "clusters");
    eventually("the provider's webhook", || {
        let label = ns.kubectl("label cluster.cluster.x-k8s.io/prod a=b --dry-run=server");
        label.when(|output| output.stderr.contains(VAGUE))
    });
    let original = uid();

    for _ in 0..3 {
        let lower = ns.apply("--force", &at("v1.33.2").to_string());
        let message = lower.denied("immutable-change");
        assert!(
            message.contains("disable-update-version-check"),
            "{message}"
        );
    }
    assert_eq!(uid(), original);
}
