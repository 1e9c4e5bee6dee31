//! Installing, upgrading and removing with the real `helm` and `kubectl`.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

const SCALE: &str = "scale nodepool.hypershift.openshift.io/workers --replicas=4 --dry-run=server";

fn await_refusal(pool: &Kubectl) {
    eventually("a refusal", || {
        pool.kubectl(SCALE)
            .when(|reply| reply.is_denied("pool-upgrading"))
    });
}

#[track_caller]
fn assert_unregistered(cluster: &Cluster, pool: &Kubectl) {
    let left = cluster.get("validatingwebhookconfigurations,mutatingwebhookconfigurations");
    assert_eq!(left["items"], json!([]));
    eventually("a free edit", || {
        pool.kubectl(SCALE).when(Output::is_allowed)
    });
}

/// One cluster for all the ways in, as starting it is most of the cost.
#[test]
fn each_way_of_installing_works_and_leaves_no_webhook_behind() {
    let cluster = Cluster::builder().crds("hypershift").start();
    let pool = cluster.namespace("clusters");
    pool.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.14"));
    with_helm(&cluster, &pool);
    pruned_while_running(&cluster, &pool);
    with_an_own_ca(&cluster, &pool);
    with_kustomize(&cluster, &pool);
}

fn with_helm(cluster: &Cluster, pool: &Kubectl) {
    cluster
        .helm("install guard manifests/chart --create-namespace --set mode=warn")
        .ok();
    let registration = "validatingwebhookconfiguration/upgrade-guard";
    let warning = cluster.spawn_guard(&mut cluster.serve_command()).ready();
    cluster.await_webhooks();
    let entry = || cluster.get(registration)["webhooks"][0].take();
    let before = entry();
    drop(warning);

    // The upgrade neither conflicts with the guard's caBundle and token nor wipes them.
    cluster
        .helm("upgrade guard manifests/chart --set mode=enforce")
        .ok();
    assert_eq!(entry()["clientConfig"], before["clientConfig"]);
    assert_eq!(
        (&before["failurePolicy"], &entry()["failurePolicy"]),
        (&json!("Ignore"), &json!("Fail"))
    );

    // Replicas that need the old path must be replaced before the chart takes it away.
    let path =
        "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/upgrade-guard";
    let field = "/webhooks/0/clientConfig/service/path";
    cluster
        .request(
            "PATCH",
            path,
            &json!([{"op": "add", "path": field, "value": "/validate"}]),
        )
        .ok();
    let upgrade = "upgrade guard manifests/chart --set image.tag=next --dry-run=server";
    let refusal = cluster.helm(upgrade).stderr;
    let step = refusal
        .lines()
        .find_map(|line| line.trim().strip_prefix("kubectl "));
    cluster.kubectl(step.expect(&refusal)).ok();
    cluster.helm(upgrade).ok();
    cluster
        .request("PATCH", path, &json!([{"op": "remove", "path": field}]))
        .ok();

    cluster.redirect_service();
    let _guard = cluster.guard(&[]);
    await_refusal(pool);

    cluster.helm("uninstall guard").ok();
    assert_unregistered(cluster, pool);
    let left = cluster.kubectl("get -n upgrade-guard all,secrets,roles,serviceaccounts -o name");
    assert_eq!(left.ok(), "secret/upgrade-guard-tls\n");
}

/// The order that hurts: the registration goes while the guard still runs with all its rights.
fn pruned_while_running(cluster: &Cluster, pool: &Kubectl) {
    cluster.install("manifests");
    let _guard = cluster.guard(&[]);
    await_refusal(pool);
    let mut installed = kustomize("manifests");
    installed.retain(|object| object["kind"] != "Namespace");
    installed.sort_by_key(|object| object["webhooks"].is_null());
    for object in &installed {
        cluster
            .request("DELETE", &cluster.path(object), &Value::Null)
            .ok();
        if object["kind"] == "ValidatingWebhookConfiguration" {
            // A renewal is when the guard would write to them.
            let secret = "/api/v1/namespaces/upgrade-guard/secrets/upgrade-guard-tls";
            cluster.request("DELETE", secret, &Value::Null).ok();
            until("a new Secret", || {
                cluster.request("GET", secret, &Value::Null).succeeded()
            });
        }
    }
    assert_unregistered(cluster, pool);
}

fn with_an_own_ca(cluster: &Cluster, pool: &Kubectl) {
    let copy = Scratch::new();
    let mut cp = Command::new("cp");
    cp.arg("-R")
        .args([repository("certs"), repository("manifests"), copy.path("")])
        .run()
        .ok();
    let key = rcgen::KeyPair::generate().unwrap();
    let mut ca = rcgen::CertificateParams::default();
    ca.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    let ca = copy.write("ca.crt", ca.self_signed(&key).unwrap().pem());
    let key = copy.write("ca.key", key.serialize_pem());
    let folder = copy.path("certs/own-ca");
    // Through bash, as a file just written may still be open in a sibling's fork.
    Command::new("bash")
        .args([folder.join("issue"), ca, key])
        .run()
        .ok();

    cluster.install(folder.to_str().unwrap());
    let shipped = cluster.serve_command();
    let mounted = format!("={}/", folder.display());
    let arguments = shipped
        .get_args()
        .map(|argument| argument.to_str().unwrap().replace("=/tls/", &mounted));
    let mut serve = binary();
    serve.env(
        "KUBECONFIG",
        cluster.kubeconfig_of("upgrade-guard", "upgrade-guard"),
    );
    let _guard = cluster.spawn_guard(serve.args(arguments)).ready();
    await_refusal(pool);
    for object in kustomize(folder.to_str().unwrap())
        .iter()
        .filter(|object| object["kind"] != "Namespace")
    {
        cluster
            .request("DELETE", &cluster.path(object), &Value::Null)
            .ok();
    }
    assert_unregistered(cluster, pool);
}

fn with_kustomize(cluster: &Cluster, pool: &Kubectl) {
    let kubectl = |line: &str| {
        cluster
            .command()
            .current_dir(repository(""))
            .args(line.split(' '))
            .run()
    };
    kubectl("apply -k manifests").ok();

    // The namespace enforces Pod Security `restricted`, which judges pods and not Deployments.
    let mut deployment = cluster.get("-n upgrade-guard deployment/upgrade-guard");
    let mut pod = deployment["spec"]["template"].take();
    pod["metadata"]["name"] = json!("replica");
    // No controller counts a quota's use here, and an uncounted one admits nothing.
    kubectl("delete -n upgrade-guard resourcequota/upgrade-guard").ok();
    let pods = "/api/v1/namespaces/upgrade-guard/pods?dryRun=All";
    cluster.request("POST", pods, &pod).ok();
    pod["spec"]["securityContext"].take();
    assert!(
        cluster
            .request("POST", pods, &pod)
            .message()
            .contains("restricted")
    );

    kubectl("apply -k manifests").ok();

    // Once the guard has added its caBundle, a GitOps tool sees no drift.
    let _guard = cluster.spawn_guard(&mut cluster.serve_command()).ready();
    cluster.await_webhooks();
    assert_eq!(kubectl("diff -k manifests").ok(), "");
    kubectl("apply --server-side -k manifests").ok();
    assert_eq!(kubectl("diff --server-side -k manifests").ok(), "");
    cluster.redirect_service();
    await_refusal(pool);

    kubectl("delete -k manifests --wait=false").ok();
    assert_unregistered(cluster, pool);
}
