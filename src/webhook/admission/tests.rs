//! Reviews as bytes in and out, against a fleet from files.

use std::time::Duration;

use prometheus_client::registry::Registry;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;

const CONTROLLER: &str = "system:serviceaccount:capi-system:capi-manager";

/// A NodePool in mid-upgrade.
fn pool() -> Value {
    json!({
        "apiVersion": "hypershift.openshift.io/v1beta1",
        "kind": "NodePool",
        "metadata": {"namespace": "clusters", "name": "workers"},
        "spec": {"clusterName": "prod", "replicas": 3, "release": {"image": "ocp-release:4.15.33"}},
        "status": {"version": "4.15.14", "replicas": 3},
    })
}

fn update(old: Value, patch: Value) -> Value {
    let mut new = old.clone();
    json_patch::merge(&mut new, &patch);
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "1", "operation": "UPDATE", "namespace": "clusters", "name": "workers",
        "resource": {"group": "hypershift.openshift.io", "version": "v1beta1", "resource": "nodepools"},
        "userInfo": {"username": "operator"}, "oldObject": old, "object": new,
    }})
}

fn resize() -> Value {
    update(pool(), json!({"spec": {"replicas": 4}}))
}

fn with(mut review: Value, request: Value) -> Value {
    json_patch::merge(&mut review["request"], &request);
    review
}

struct Bench {
    guard: Arc<Guard>,
    registry: Registry,
    folder: TempDir,
}

impl Bench {
    fn new(mode: Mode) -> Self {
        Self::caching(pool(), mode)
    }

    fn caching(object: Value, mode: Mode) -> Self {
        let (folder, mut registry) = (TempDir::new().unwrap(), Registry::default());
        let (state, policy) = (
            folder.path().join("state.json"),
            folder.path().join("policy.json"),
        );
        std::fs::write(&state, object.to_string()).unwrap();
        write_policy(&folder, json!({}));
        let setup = Setup {
            source: FleetSource::Files(vec![state]),
            mode: Some(mode),
            policy_file: Some(policy),
            now: None,
        };
        let guard = Guard::start(setup, &mut registry).unwrap();
        Self {
            guard,
            registry,
            folder,
        }
    }

    async fn send(&self, phase: Phase, body: &str) -> Result<Value, String> {
        let reply = self
            .guard
            .review(phase, Caller::ApiServer, body.as_bytes(), Instant::now())
            .await;
        let mut reply: Value =
            serde_json::from_slice(&reply.map_err(|error| error.to_string())?).unwrap();
        Ok(reply["response"].take())
    }

    async fn validate(&self, review: Value) -> Value {
        self.send(Phase::Validating, &review.to_string())
            .await
            .unwrap()
    }

    fn metrics(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).unwrap();
        text
    }
}

fn write_policy(folder: &TempDir, spec: Value) {
    let policy =
        json!({"apiVersion": GuardPolicy::API_VERSION, "kind": GuardPolicy::KIND, "spec": spec});
    std::fs::write(folder.path().join("policy.json"), policy.to_string()).unwrap();
}

fn silence() -> Value {
    json!({"uid": "1", "allowed": true})
}

#[tokio::test]
async fn the_mode_changes_the_answer_and_not_the_record() {
    for (mode, allowed, warns) in [
        (Mode::Enforce, false, false),
        (Mode::Warn, true, true),
        (Mode::Audit, true, false),
    ] {
        let bench = Bench::new(mode);
        let answer = bench.validate(resize()).await;
        assert_eq!(answer["allowed"], allowed, "{answer}");
        assert_eq!(
            answer["status"]["code"] == 403 && answer["status"]["reason"] == "Forbidden",
            !allowed
        );
        assert_eq!(answer["warnings"].is_array(), warns, "{answer}");
        assert_eq!(answer["auditAnnotations"]["verdict"], "deny");
        let counted = format!(
            r#"{{rule="pool-upgrading",verdict="deny",mode="{}",dry_run="false"}} 1"#,
            mode.as_str()
        );
        assert!(bench.metrics().contains(&counted), "{}", bench.metrics());
    }
}

#[tokio::test]
async fn a_warning_is_one_short_line_whatever_the_object_holds() {
    let mut old = pool();
    old["metadata"]["name"] = json!("a\n\u{1b}[2J".repeat(100));
    let answer = Bench::new(Mode::Warn)
        .validate(update(old, json!({"spec": {"replicas": 4}})))
        .await;
    let warning = answer["warnings"][0].as_str().unwrap();
    assert!(
        warning.chars().count() <= 256 && !warning.contains(char::is_control),
        "{warning}"
    );
}

#[tokio::test]
async fn what_no_rule_applies_to_passes_in_silence() {
    let bench = Bench::new(Mode::Enforce);
    for review in [
        update(pool(), json!({})),
        update(pool(), json!({"metadata": {"annotations": {"note": "x"}}})),
        with(resize(), json!({"userInfo": {"username": CONTROLLER}})),
        with(resize(), json!({"subResource": "status"})),
        with(resize(), json!({"resource": {"group": "example.com"}})),
    ] {
        assert_eq!(bench.validate(review.clone()).await, silence(), "{review}");
    }
}

#[tokio::test]
async fn the_deletion_of_a_collection_is_judged_though_it_names_no_object() {
    let deletion = json!({"operation": "DELETE", "object": null, "name": null});
    let answer = Bench::new(Mode::Enforce)
        .validate(with(resize(), deletion))
        .await;
    assert_eq!(answer["allowed"], true);
    assert!(
        answer["warnings"][0]
            .to_string()
            .contains("[deletes-machines]"),
        "{answer}"
    );
}

#[tokio::test]
async fn the_mutating_phase_refuses_only_what_may_never_change_and_only_when_enforcing() {
    let moved = update(
        pool(),
        json!({"spec": {"clusterName": "other"}, "status": "forged"}),
    )
    .to_string();
    let (enforcing, warning) = (Bench::new(Mode::Enforce), Bench::new(Mode::Warn));
    let answer = enforcing.send(Phase::Mutating, &moved).await.unwrap();
    assert!(
        answer["status"]["message"]
            .as_str()
            .unwrap()
            .starts_with("[immutable-change]"),
        "{answer}"
    );
    assert_eq!(
        enforcing.send(Phase::Mutating, &resize().to_string()).await,
        Ok(silence())
    );
    assert_eq!(warning.send(Phase::Mutating, &moved).await, Ok(silence()));
    assert!(!warning.metrics().contains("immutable-change\",verdict"));
}

#[tokio::test]
async fn an_object_that_cannot_be_read_passes_with_a_warning_and_is_counted() {
    let bench = Bench::new(Mode::Enforce);
    let answer = bench
        .validate(with(
            resize(),
            json!({"oldObject": {"status": "upgrading"}}),
        ))
        .await;
    assert_eq!(answer["allowed"], true);
    assert!(
        answer["warnings"][0]
            .as_str()
            .unwrap()
            .contains("was not judged"),
        "{answer}"
    );
    assert!(bench.metrics().contains("unreadable_objects_total 1"));
}

#[tokio::test]
async fn a_malformed_review_names_its_fault() {
    let bench = Bench::new(Mode::Enforce);
    let altered = |request| with(resize(), request).to_string();
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    for (body, fault) in [
        (String::new(), "not JSON"),
        (resize().to_string() + "}", "not JSON: trailing characters"),
        (
            resize().to_string().replace("k8s.io/v1", "k8s.io/v1beta1"),
            "expected admission.k8s.io/v1",
        ),
        (
            altered(json!({"uid": null})),
            "request: missing field `uid`",
        ),
        (altered(json!({"uid": ""})), "request.uid is empty"),
        (
            altered(json!({"operation": "PATCH"})),
            "request.operation: unknown variant",
        ),
        (
            altered(json!({"object": 1})),
            "request.object: invalid type",
        ),
        (
            altered(json!({"oldObject": null})),
            "request.oldObject is missing",
        ),
        (
            altered(json!({"object": {"spec": "DEEP"}})).replace("\"DEEP\"", &deep),
            "request.object: recursion limit",
        ),
    ] {
        let error = bench.send(Phase::Validating, &body).await.unwrap_err();
        assert!(error.contains(fault), "{error}");
    }
}

#[tokio::test]
async fn a_policy_file_is_read_again_and_a_bad_one_keeps_the_last_good() {
    let bench = Bench::new(Mode::Enforce);
    let mut changes = bench.guard.cache.policies.subscribe();
    write_policy(&bench.folder, json!({"mode": "audit"}));
    tokio::time::timeout(Duration::from_secs(60), changes.changed())
        .await
        .unwrap()
        .unwrap();
    assert_eq!(bench.validate(resize()).await["allowed"], true);

    write_policy(
        &bench.folder,
        json!({"mode": "enforce", "rules": {"no-such-rule": "warn"}}),
    );
    let (path, policies) = (
        bench.folder.path().join("policy.json"),
        &bench.guard.cache.policies,
    );
    let error = setup::read_if_changed(&path, &mut Ok(Vec::new()), policies).unwrap_err();
    assert!(error.to_string().contains("no-such-rule"), "{error}");
    assert_eq!(bench.validate(resize()).await["allowed"], true);

    write_policy(&bench.folder, json!({"mode": "enforce"}));
    let reloaded = tokio::time::timeout(Duration::from_secs(60), changes.changed());
    reloaded.await.unwrap().unwrap();
    assert_eq!(bench.validate(resize()).await["allowed"], false);
}

#[tokio::test]
async fn a_review_is_judged_by_its_own_status_whatever_the_cache_has_read() {
    let deployment = |runs: &str| {
        json!({
            "apiVersion": "cluster.x-k8s.io/v1beta2",
            "kind": "MachineDeployment",
            "metadata": {"namespace": "clusters", "name": "workers", "resourceVersion": "7"},
            "spec": {"replicas": 3, "template": {"spec": {"version": "v1.34.1"}}},
            "status": {"replicas": 3, "versions": [{"version": runs, "replicas": 3}]},
        })
    };
    let resource = json!({"group": "cluster.x-k8s.io", "resource": "machinedeployments"});
    let (upgrading, done) = ("v1.33.4", "v1.34.1");
    for cached in [upgrading, done] {
        let bench = Bench::caching(deployment(cached), Mode::Enforce);
        for stored in [upgrading, done] {
            let resize = update(deployment(stored), json!({"spec": {"replicas": 4}}));
            let review = with(resize, json!({"resource": resource}));
            let answer = bench.validate(review).await;
            assert_eq!(
                answer["allowed"],
                stored == done,
                "{cached} {stored}: {answer}"
            );
        }
    }
}
