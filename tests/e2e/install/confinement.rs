//! The shipped admission policy keeps the guard's account to what the guard needs.

use serde_json::{Value, json};

use crate::support::*;

const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1";

#[test]
fn the_account_cannot_widen_redirect_or_remove_a_webhook_and_certificates_still_rotate() {
    let cluster = Cluster::builder().no_crds().start();
    cluster.install("manifests");
    let account = Kubectl::new(cluster.kubeconfig_of("upgrade-guard", "upgrade-guard"));
    let set = |path: &str, value: Value| json!([{"op": "add", "path": path, "value": value}]);
    let remove = |path: &str| json!([{"op": "remove", "path": path}]);
    let everything =
        json!({"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": ["*"]});
    let elsewhere = json!({"url": "https://127.0.0.1:1"});
    let another = json!({
        "name": "another.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": elsewhere,
    });
    let forbidden = [
        set("/webhooks/0/rules/-", everything),
        remove("/webhooks/0/matchConditions"),
        set(
            "/webhooks/0/objectSelector",
            json!({"matchLabels": {"a": "b"}}),
        ),
        set("/webhooks/0/timeoutSeconds", json!(30)),
        set("/webhooks/0/clientConfig", elsewhere),
        set("/webhooks/0/clientConfig/service/name", json!("other")),
        set("/webhooks/0/clientConfig/service/namespace", json!("other")),
        set("/webhooks/0/clientConfig/service/port", json!(1)),
        set("/webhooks/-", another),
        remove("/webhooks/0"),
        remove("/webhooks"),
        set("/metadata/finalizers", json!(["example.com/keep"])),
        set("/metadata/annotations/note", json!("x")),
    ];
    let assert_confined = |reply: Reply| {
        let is_confined = reply.code == 422 && reply.message().contains("upgrade-guard may");
        assert!(is_confined, "{reply:#?}");
    };
    let paths = ["mutating", "validating"]
        .map(|phase| format!("{CONFIGURATIONS}/{phase}webhookconfigurations/upgrade-guard"));
    for path in &paths {
        let dry_run = format!("{path}?dryRun=All");
        until("the policy to be in force", || {
            account.request("PATCH", &dry_run, &forbidden[0]).code == 422
        });
        for patch in &forbidden {
            cluster.request("PATCH", &dry_run, patch).ok();
            assert_confined(account.request("PATCH", &dry_run, patch));
        }
        assert_eq!(account.request("DELETE", path, &Value::Null).code, 403);
    }

    let token = json!({
        "apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/service-account-token",
        "metadata": {"name": "upgrade-guard-tls", "annotations": {"kubernetes.io/service-account.name": "default"}},
    });
    let named = |api_version: &str, kind: &str| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "other"}});
    let lease = named("coordination.k8s.io/v1", "Lease");
    let mut own = account.clone();
    own.namespace = "upgrade-guard".to_owned();
    for object in [
        &token,
        &named("v1", "Secret"),
        &named("v1", "ConfigMap"),
        &lease,
    ] {
        assert_confined(own.request("POST", &own.collection(object), object));
    }
    for line in [
        "create serviceaccount upgrade-guard",
        "create role holds --verb create --resource leases",
        "create rolebinding holds --role holds --serviceaccount default:upgrade-guard",
    ] {
        cluster.kubectl(line).ok();
    }
    let namesake = Kubectl::new(cluster.kubeconfig_of("default", "upgrade-guard"));
    namesake
        .request("POST", &namesake.collection(&lease), &lease)
        .ok();

    let _guard = cluster.guard(&["--cert-rotation=1s"]);
    for path in &paths {
        let client = || {
            cluster.request("GET", path, &Value::Null).ok()["webhooks"][0]["clientConfig"].take()
        };
        let first = client();
        until("a new CA and a new token", || {
            let now = client();
            now["caBundle"] != first["caBundle"]
                && now["service"]["path"] != first["service"]["path"]
        });
    }
}
