//! The same seeded edits, through the webhook's own path and through `check`'s, for every kind.

use std::path::Path;
use std::sync::Arc;

use prometheus_client::registry::Registry;
use proptest::prelude::{Strategy, any};
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::{loader, now, ways_out};
use crate::cli::check_findings;
use crate::engine::apply::LAST_APPLIED;
use crate::engine::policy::PolicySet;
use crate::engine::profile::{KindProfile, Role};
use crate::webhook::admission::{Caller, FleetSource, Guard, Phase, Setup};

const EDITS_OF_EACH_KIND: usize = 3;

/// The headlines that each path gives for turning `objects[at]` into `new`.
async fn both(objects: &[Value], at: usize, new: &Value, resource: &str) -> [Vec<String>; 2] {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, value: &Value| {
        std::fs::write(folder.path().join(name), value.to_string()).unwrap();
        folder.path().join(name)
    };
    // As it was last applied, so that a field which the manifest lacks is removed.
    let (mut objects, mut manifest) = (objects.to_vec(), new.clone());
    let applied = json!({"spec": objects[at]["spec"]}).to_string();
    objects[at]["metadata"]["annotations"][LAST_APPLIED] = applied.into();
    json_patch::merge(
        &mut manifest,
        &json!({"status": null, "metadata": {"managedFields": null}}),
    );
    let state = save(
        "state.json",
        &json!({"apiVersion": "v1", "kind": "List", "items": objects}),
    );
    let file = save("edit.json", &manifest);
    [
        by_webhook(&state, &objects[at], new, resource).await,
        by_check(&state, &file).await,
    ]
}

async fn by_check(state: &Path, file: &Path) -> Vec<String> {
    let [state, file] = [state, file].map(|path| path.to_str().unwrap());
    let words = [
        "check",
        "--as",
        "operator",
        "--now",
        loader::NOW,
        "--state",
        state,
        "-f",
        file,
    ];
    let findings = check_findings(&words).await;
    findings
        .iter()
        .map(|finding| gist(&finding.headline()))
        .collect()
}

async fn by_webhook(state: &Path, old: &Value, new: &Value, resource: &str) -> Vec<String> {
    let source = FleetSource::Files(vec![state.to_owned()]);
    let setup = Setup {
        source,
        mode: None,
        policy_file: None,
        now: Some(now()),
    };
    let guard = Guard::start(setup, &mut Registry::default()).unwrap();
    let (group, version) = old["apiVersion"].as_str().unwrap().split_once('/').unwrap();
    let review =
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
            "uid": "1", "operation": "UPDATE", "userInfo": {"username": "operator"},
            "namespace": old["metadata"]["namespace"], "name": old["metadata"]["name"],
            "resource": {"group": group, "version": version, "resource": resource},
            "oldObject": old, "object": new,
        }})
        .to_string();
    let deadline = tokio::time::Instant::now() + std::time::Duration::from_secs(60);
    let reply = guard
        .review(
            Phase::Validating,
            Caller::ApiServer,
            review.as_bytes(),
            deadline,
        )
        .await
        .unwrap();
    let answer = serde_json::from_slice::<Value>(&reply).unwrap()["response"].take();
    let warnings = answer["warnings"].as_array().into_iter().flatten();
    let texts = warnings
        .chain([&answer["status"]["message"]])
        .filter_map(Value::as_str);
    let lines = texts.flat_map(str::lines);
    let lines = lines.map(|line| line.trim_start_matches("  Also").trim_start());
    lines
        .filter(|line| line.starts_with('['))
        .map(gist)
        .collect()
}

/// As much of a headline as an API server's warning has room for.
fn gist(headline: &str) -> String {
    headline.chars().take(250).collect()
}

fn leaves(value: &Value, pointer: &str, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => (fields.iter()).for_each(|(name, field)| {
            leaves(
                field,
                &format!("{pointer}/{}", name.replace('/', "~1")),
                found,
            )
        }),
        Value::Array(entries) => (entries.iter().enumerate())
            .for_each(|(index, entry)| leaves(entry, &format!("{pointer}/{index}"), found)),
        _ => found.push(pointer.to_owned()),
    }
}

/// `old` with one field of its spec changed or removed.
fn mutated(old: &Value, (field, way): (Index, Index)) -> Value {
    let (mut new, mut pointers) = (old.clone(), Vec::new());
    leaves(&old["spec"], "/spec", &mut pointers);
    let pointer = field.get(&pointers);
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    if let Some(Value::Object(fields)) = new.pointer_mut(parent).filter(|_| way.index(4) == 0) {
        fields.remove(name);
        return new;
    }
    let value = new.pointer_mut(pointer).unwrap();
    *value = match &*value {
        Value::Bool(flag) => (!flag).into(),
        Value::Number(number) => (number.as_i64().unwrap_or(0) + 1).into(),
        // A later patch, where the text is a version.
        other => format!("{}{}", other.as_str().unwrap_or_default(), way.index(9)).into(),
    };
    new
}

/// An object of a kind that no scenario has.
fn bare(kind: &KindProfile) -> Value {
    json!({
        "apiVersion": format!("{}/v1", kind.group), "kind": kind.kind.replace('*', "Other"),
        "metadata": {"name": "bare", "namespace": "lab"},
        "spec": {"template": {"spec": {"size": 1, "image": "a"}}},
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn the_webhook_and_check_find_the_same_for_every_kind() {
    let profiles = PolicySet::defaults().profiles();
    let scenarios = loader::all().into_values().flatten();
    let mut worlds = ways_out::upgrades_under_way();
    worlds.extend(scenarios.step_by(4).map(|scenario| scenario.objects()));
    let (mut runner, mut with_findings) = (TestRunner::deterministic(), 0);
    for kind in profiles
        .kinds()
        .iter()
        .filter(|kind| kind.role != Role::Evidence)
    {
        let is_one = |object: &Value| {
            let has_spec = object["spec"]
                .as_object()
                .is_some_and(|spec| !spec.is_empty());
            has_spec
                && profiles
                    .kind_of(object)
                    .is_some_and(|object| Arc::ptr_eq(object, kind))
        };
        let alone = vec![bare(kind)];
        let mut having: Vec<_> = worlds
            .iter()
            .filter(|found| found.iter().any(is_one))
            .collect();
        having.extend(having.is_empty().then_some(&alone));
        for _ in 0..EDITS_OF_EACH_KIND {
            let seeds = any::<(Index, (Index, Index))>().new_tree(&mut runner);
            let (world, edit) = seeds.unwrap().current();
            let objects = world.get(&having);
            let at = objects.iter().position(is_one).unwrap();
            let new = mutated(&objects[at], edit);
            let resource = match kind.is_open_ended() {
                true => new["kind"].as_str().unwrap().to_lowercase() + "s",
                false => kind.resource.to_string(),
            };
            let [webhook, check] = both(objects, at, &new, &resource).await;
            assert_eq!(webhook, check, "from {} to {new}", objects[at]);
            with_findings += usize::from(!check.is_empty());
        }
    }
    assert!(
        with_findings > 60,
        "only {with_findings} edits had a finding"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn both_paths_give_the_edited_object_its_stored_status() {
    // With no request of its own, a ClusterVersion asks for what its status desires.
    let objects = loader::state(&["openshift", "openshift-upgrading"]);
    let at = loader::position(&objects, "ClusterVersion/version");
    let mut cleared = objects[at].clone();
    loader::set(&mut cleared, "spec.desiredUpdate", &Value::Null);
    assert_ne!(cleared, objects[at]);
    let answers = both(&objects, at, &cleared, "clusterversions").await;
    assert_eq!(answers, [[""; 0]; 2]);

    let kind = json!({
        "group": "example.com", "kind": "Pool", "role": "pool", "edits": {"scale": "spec.size"},
        "signals": {"upgrading": {"cel": "status.phase == 'Upgrading'"}},
    });
    let objects = [
        json!({"apiVersion": "example.com/v1", "kind": "Pool", "metadata": {"name": "a", "namespace": "lab"}, "spec": {"size": 1}, "status": {"phase": "Upgrading"}}),
        json!({"apiVersion": "upgrade-guard.dev/v1alpha1", "kind": "GuardPolicy", "metadata": {"name": "own"}, "spec": {"profiles": [{"name": "own", "kinds": [kind]}]}}),
    ];
    let mut scaled = objects[0].clone();
    json_patch::merge(
        &mut scaled,
        &json!({"spec": {"size": 2}, "status": {"phase": "Forged"}}),
    );
    let [webhook, check] = both(&objects, 0, &scaled, "pools").await;
    assert!(
        webhook == check && check[0].starts_with("[pool-upgrading]"),
        "{webhook:?} {check:?}"
    );
}
