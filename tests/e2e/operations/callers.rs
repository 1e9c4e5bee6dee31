//! A caller that is not the API server learns no variable, reserves nothing and records nothing.

use data_encoding::BASE64;
use serde_json::{Value, json};

use super::client::{Client, Offline, harmful_review, logged, update_review};
use crate::support::*;

const CONFIGURATION: &str =
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/upgrade-guard";
const LEASE: &str =
    "/apis/coordination.k8s.io/v1/namespaces/upgrade-guard/leases/upgrade-guard-rollouts";
const OLD: &str = "4.15.14";
const NEW: &str = "4.15.33";

fn client_config(cluster: &Cluster) -> Value {
    cluster.request("GET", CONFIGURATION, &Value::Null).ok()["webhooks"][0]["clientConfig"].take()
}

/// Settled hosted clusters, of which one may roll at a time.
fn limited(cluster: &Cluster) -> [Kubectl; 2] {
    cluster.load(
        "{apiVersion: upgrade-guard.dev/v1alpha1, kind: GuardPolicy, metadata: {name: one},
          spec: {scope: {namespaces: [first, second]}, limits: {clustersAtOnce: 1}}}",
    );
    ["first", "second"].map(|name| {
        let ns = cluster.namespace(name);
        ns.load(&fixtures::hosted_cluster(OLD, OLD));
        ns
    })
}

fn upgrade() -> Value {
    json!({"spec": {"release": {"image": fixtures::release_image(NEW)}}})
}

#[test]
fn made_up_reviews_get_equal_answers_no_reservation_and_no_record() {
    let cluster = Cluster::builder().start();
    cluster.install("manifests");
    let state = std::fs::read_to_string(repository("examples/class-edit/state.yaml")).unwrap();
    let started = format!(
        "{:.0}",
        jiff::Timestamp::now() - jiff::SignedDuration::from_mins(10)
    );
    let state = state.replace("2026-03-02T09:36:00Z", &started);
    cluster.load(
        &state
            .replace("value: prod", "value: hunter2")
            .replace(", enum: [dev, prod]", "")
            .replace(r#"eq .tier "prod""#, r#"ne .tier "dev""#),
    );
    let [first, _] = limited(&cluster);
    let mut guard = cluster.guard(&[]);
    let config = client_config(&cluster);
    let ca = BASE64
        .decode(config["caBundle"].as_str().unwrap().as_bytes())
        .unwrap();
    let client = Client::trusting(str::from_utf8(&ca).unwrap());
    let post = |path: &str, review: &str| {
        let response = client
            .connect(guard.port)
            .unwrap()
            .post(path, review)
            .unwrap();
        assert_eq!(response.status, 200, "{response:#?}");
        response.body
    };

    let class = cluster.get("-n fleet clusterclass/standard");
    let by_template = |guess: &str| {
        let mut edited = class.clone();
        edited["spec"]["patches"][0]["definitions"][0]["jsonPatches"][0]["valueFrom"]["template"] =
            format!(r#"{{{{ if eq .tier "{guess}" }}}}16384{{{{ else }}}}8192{{{{ end }}}}"#).into();
        update_review("clusterclasses", &class, &edited)
    };
    let by_schema = |guess: &str| {
        let mut edited = class.clone();
        edited["spec"]["variables"][0]["schema"]["openAPIV3Schema"]["enum"] =
            json!(["dev", "test", guess]);
        update_review("clusterclasses", &class, &edited)
    };
    // The answer quotes the caller's own edit.
    let answers = |path: &str, guessing: &dyn Fn(&str) -> String| {
        ["hunter2", "hunter3"].map(|guess| post(path, &guessing(guess)).replace(guess, "GUESS"))
    };
    let hosted = first.get("hostedcluster/prod");
    let mut upgraded = hosted.clone();
    json_patch::merge(&mut upgraded, &upgrade());
    let start = update_review("hostedclusters", &hosted, &upgraded);
    let wrong_token = format!("/validate/{}", "0".repeat(32));
    for path in ["/validate", "/", &wrong_token] {
        // An answer tells the time, so a pair can differ when a minute ends.
        let equal_answer = |guessing: &dyn Fn(&str) -> String| {
            eventually("equal answers", || match answers(path, guessing) {
                [right, wrong] if right == wrong => Ok(right),
                unequal => Err(unequal),
            })
        };
        // Unrendered, the edit may replace the machines of the cluster that is upgrading.
        let answer = equal_answer(&by_template);
        assert!(answer.contains(r#""allowed":false"#), "{answer}");
        equal_answer(&by_schema);
        let answer = post(path, &start);
        assert!(answer.contains("could not reserve a slot"), "{answer}");
        assert!(post(path, &harmful_review("").to_string()).contains("[pool-upgrading]"));
    }
    assert_eq!(cluster.request("GET", LEASE, &Value::Null).code, 404);
    assert_eq!(
        guard.metric("upgrade_guard_decisions_total", &[r#"verdict="deny""#]),
        0.0
    );
    assert!(guard.metric("upgrade_guard_anonymous_reviews_total", &[]) >= 18.0);

    // With the token, the same reviews do tell the guesses apart, and do reserve.
    let token = client_config(&cluster)["service"]["path"].take();
    let token = token.as_str().unwrap();
    let as_api_server =
        |guess: &str| by_template(guess).replace(r#""made-up""#, r#""real","groups":[]"#);
    let [right, wrong] = answers(token, &as_api_server);
    let is_allowed = |answer: &str| answer.contains(r#""allowed":true"#);
    assert!(
        is_allowed(&right) && !is_allowed(&wrong),
        "{right}\n{wrong}"
    );
    assert!(post(token, &start.replace("made-up", "real")).contains(r#""allowed":true"#));
    cluster.request("GET", LEASE, &Value::Null).ok();

    // A replica writes its last records as it stops.
    guard.process.signal(nix::sys::signal::Signal::SIGTERM);
    assert!(guard.process.wait().success());
    let events = cluster.get("events -A").to_string();
    let refusals = cluster
        .binary()
        .args(["refusals", "-o", "json"])
        .run()
        .json()
        .to_string();
    let decisions = json!(logged(&guard, "decision")).to_string();
    for record in [events, refusals, decisions] {
        assert!(
            record.contains("real") && !record.contains("made-up"),
            "{record}"
        );
    }
    assert!(!guard.process.log().contains(token));
}

#[test]
fn limits_hold_with_a_certificate_from_elsewhere_through_a_second_apply_and_a_lost_token() {
    let cluster = Cluster::builder().crds("hypershift").start();
    cluster.install("tests/e2e/install/mounted");
    let mounted = Offline::new();
    let bundle = BASE64.encode(mounted.ca.pem().as_bytes());
    let each_entry = |operation: &dyn Fn(String) -> Value| {
        for path in [
            CONFIGURATION,
            &CONFIGURATION.replace("validating", "mutating"),
        ] {
            let stored = cluster.request("GET", path, &Value::Null).ok();
            let entries = 0..stored["webhooks"].as_array().unwrap().len();
            let patch = entries.map(|at| operation(format!("/webhooks/{at}/clientConfig")));
            cluster.request("PATCH", path, &patch.collect()).ok();
        }
    };
    each_entry(&|client| json!({"op": "add", "path": client + "/caBundle", "value": bundle}));
    let [first, second] = limited(&cluster);
    let replicas = [(); 2].map(|()| {
        let mut serve = binary();
        serve.env(
            "KUBECONFIG",
            cluster.kubeconfig_of("upgrade-guard", "upgrade-guard"),
        );
        cluster
            .spawn_guard(serve.arg("serve").args(mounted.tls_flags()))
            .ready()
    });
    cluster.await_webhooks();
    let total = |name: &str| {
        replicas
            .iter()
            .map(|guard| guard.metric(name, &[]))
            .sum::<f64>()
    };
    let failed_open = cluster.calls_failed_open();
    let token = || client_config(&cluster)["service"]["path"].take();

    // The port is the only thing that the test has changed in the manifests.
    for mut object in kustomize("tests/e2e/install/mounted")
        .into_iter()
        .filter(|object| object["webhooks"].is_array())
    {
        let port = client_config(&cluster)["service"]["port"].take();
        for entry in object["webhooks"].as_array_mut().unwrap() {
            entry["clientConfig"]["service"]["port"] = port.clone();
        }
        for flags in ["--server-side", "", ""] {
            cluster.apply(flags, &object.to_string()).ok();
        }
    }
    first.patch("hostedcluster/prod", &upgrade()).allowed();
    cluster.request("GET", LEASE, &Value::Null).ok();
    let assert_limited = || {
        second
            .patch("hostedcluster/prod", &upgrade())
            .denied("too-many-rollouts")
    };
    assert_limited();
    assert_eq!(total("upgrade_guard_anonymous_reviews_total"), 0.0);
    assert_eq!(total("upgrade_guard_token_missing"), 0.0);

    let lost = token();
    each_entry(&|client| json!({"op": "remove", "path": client + "/service/path"}));
    assert_limited();
    until("a new token", || token().is_string() && token() != lost);

    // With no right to set the token, the guard still refuses, and raises the alert.
    let only_read =
        json!([{"op": "replace", "path": "/rules/0/verbs", "value": ["get", "list", "watch"]}]);
    let role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/upgrade-guard-certificates";
    cluster.request("PATCH", role, &only_read).ok();
    each_entry(&|client| json!({"op": "remove", "path": client + "/service/path"}));
    until("the alert's metric", || {
        total("upgrade_guard_token_missing") == 4.0
    });
    assert_limited();
    assert_eq!(cluster.calls_failed_open(), failed_open);
}
