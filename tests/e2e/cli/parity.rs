//! Each scenario that is an apply gets one answer from the webhook, from `check` on the cluster,
//! and from `check` on a snapshot of it.

#[path = "../../scenarios/loader.rs"]
#[expect(
    dead_code,
    reason = "the expected verdicts are for the engine's own test"
)]
mod loader;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{results, rules};
use crate::support::*;
use loader::{Request, Scenario};

/// A snapshot cannot show that a new file has the path which a hidden template gives to another.
const CLASH_WITH_A_HIDDEN_FILE: &str = "a second file with the same path";

/// A verdict, and the rules behind it.
type Answer = (String, BTreeSet<String>);

struct Case {
    name: String,
    user: String,
    objects: Vec<Value>,
    manifest: Value,
    /// It has a policy, or something else that reaches beyond its own namespaces.
    needs_the_cluster: bool,
}

#[test]
fn the_webhook_and_both_ways_of_checking_agree() {
    agree_on_one_in(5);
}

#[test]
#[ignore = "takes eight minutes"]
fn long_the_webhook_and_both_ways_of_checking_agree_on_every_scenario() {
    agree_on_one_in(1);
}

fn agree_on_one_in(step: usize) {
    let scenarios = loader::all().into_values().flatten().enumerate();
    let mut cases: Vec<_> = scenarios
        .filter_map(|(index, scenario)| Case::of(&scenario, index))
        .step_by(step)
        .collect();
    let cluster = Cluster::builder().no_crds().start();
    define_kinds(&cluster, &mut cases);
    cluster.install("manifests");
    let _guard = cluster.guard(&[]);

    let (alone, together): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.needs_the_cluster);
    let mut answers = Vec::new();
    for case in alone {
        answers.extend(compare(&cluster, &[case]));
        for object in &case.objects {
            let (controller, path) = (cluster.as_user(CONTROLLER), cluster.path(object));
            controller
                .request("PATCH", &path, &json!({"metadata": {"finalizers": null}}))
                .ok();
            controller.request("DELETE", &path, &Value::Null);
        }
    }
    // A snapshot has the whole cluster in it, so the rarer users go while that is small.
    let (common, rare): (Vec<_>, Vec<_>) = together
        .into_iter()
        .partition(|case: &&Case| case.user == "operator");
    answers.extend(compare(&cluster, &rare));
    answers.extend(compare(&cluster, &common));
    for verdict in ["allow", "warn", "deny"] {
        let count = answers.iter().filter(|(given, _)| given == verdict).count();
        assert!(
            count * step >= 20,
            "only {count} scenarios end in {verdict}"
        );
    }
}

/// Cases in namespaces of their own cannot see one another, so one run of `check` judges many.
fn compare(cluster: &Cluster, cases: &[&Case]) -> Vec<Answer> {
    let mut by_user: BTreeMap<&str, Vec<&Case>> = BTreeMap::new();
    for case in cases {
        case.objects
            .iter()
            .for_each(|object| store(cluster, object));
        by_user.entry(&case.user).or_default().push(case);
    }
    let scratch = Scratch::new();
    let state = scratch.write(
        "state.json",
        cluster.binary().args(["snapshot", "-o", "json"]).run().ok(),
    );
    let mut answers = Vec::new();
    for (user, cases) in by_user {
        let manifests: String = cases.iter().map(|case| case.manifest.to_string()).collect();
        let [live, saved] = [None, Some(format!("--state={}", state.display()))].map(|state| {
            let mut check = cluster.binary();
            check.args([
                "check",
                "-f",
                "-",
                "-o",
                "json",
                "--as",
                user,
                "--as-group",
                "system:masters",
            ]);
            results(check.args(state).run_with(&manifests))
        });
        assert_eq!((live.len(), saved.len()), (cases.len(), cases.len()));
        for (case, (live, saved)) in cases.iter().zip(live.iter().zip(&saved)) {
            // Only `check` sees a whole commit, and so can tell that a template is missing from it.
            let answer = |result: &Value| {
                let mut rules = rules(result);
                let verdict = match rules.remove("missing-template") && rules.is_empty() {
                    true => "allow",
                    false => result["verdict"].as_str().unwrap(),
                };
                (verdict.to_owned(), rules)
            };
            // A snapshot says so where the answer depends on a value that it hides.
            if case.name == CLASH_WITH_A_HIDDEN_FILE {
                assert_eq!(saved["impact"][0]["effect"], "replace");
            } else if !saved["impact"].to_string().contains("the snapshot hides") {
                assert_eq!(
                    answer(live),
                    answer(saved),
                    "{}: live, then saved",
                    case.name
                );
            }
            // The guard's cache may be a moment behind what was just stored.
            eventually(&format!("{} to give {:?}", case.name, answer(live)), || {
                let flags = "--dry-run=server --validate=false";
                let applied = cluster
                    .as_user(user)
                    .apply(flags, &case.manifest.to_string());
                applied.when(|reply| webhook_answer(reply) == answer(live))
            });
            answers.push(answer(live));
        }
    }
    answers
}

fn webhook_answer(output: &Output) -> Answer {
    let known = |word: &&str| word.contains('-') || *word == "held";
    let starts = [
        "Warning: [",
        "request: [",
        "\n[",
        " Also         [",
        "\n               [",
    ];
    let tails = starts
        .iter()
        .flat_map(|start| output.stderr.split(start).skip(1));
    let rules: BTreeSet<_> = tails
        .filter_map(|rest| rest.split(']').next())
        .filter(known)
        .map(str::to_owned)
        .collect();
    let verdict = match (output.succeeded(), rules.is_empty()) {
        (true, true) => "allow",
        (true, false) => "warn",
        (false, _) => "deny",
    };
    (verdict.to_owned(), rules)
}

/// Stores an object as if kubectl had applied it.
fn store(cluster: &Cluster, object: &Value) {
    let mut object = object.clone();
    let applied = without_status(object.clone()).to_string();
    object["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] =
        applied.into();
    let is_deleted = object["metadata"]["deletionTimestamp"].is_string();
    if is_deleted {
        object["metadata"]["finalizers"] = json!(["example.com/keep"]);
    }
    let (controller, path) = (cluster.as_user(CONTROLLER), cluster.path(&object));
    // The definitions have no status subresource, so one call does it once the namespace exists.
    let create = || controller.request("POST", &cluster.collection(&object), &object);
    if !(is_custom(&object) && create().succeeded()) {
        cluster.store(object);
    }
    if is_deleted {
        controller.request("DELETE", &path, &Value::Null).ok();
    }
}

fn without_status(mut object: Value) -> Value {
    let server_set = json!({"creationTimestamp": null, "deletionTimestamp": null, "generation": null, "uid": null});
    json_patch::merge(
        &mut object,
        &json!({"status": null, "metadata": server_set}),
    );
    object
}

impl Case {
    /// Gives nothing for a deletion or a controller's probe, which no manifest asks for, nor for
    /// a scenario that is bound to a time of day.
    fn of(scenario: &Scenario, index: usize) -> Option<Self> {
        if scenario.now.is_some() {
            return None;
        }
        let manifest = match scenario.request() {
            Request::Create(new) | Request::Update { new, .. } => new,
            Request::Scale {
                mut parent,
                replicas,
            } => {
                parent["spec"]["replicas"] = replicas.into();
                parent
            }
            Request::Delete(_) => return None,
        };
        if manifest["metadata"]["annotations"]
            .get("topology.cluster.x-k8s.io/dry-run")
            .is_some()
        {
            return None;
        }
        let objects: Vec<_> = scenario
            .objects()
            .into_iter()
            .chain(scenario.policy())
            .collect();
        let namespace =
            |object: &Value| object["metadata"]["namespace"].as_str().map(str::to_owned);
        let needs_the_cluster = objects
            .iter()
            .any(|object| namespace(object).is_none() || !is_custom(object));
        let renamed: BTreeSet<_> = objects
            .iter()
            .filter_map(namespace)
            .filter(|_| !needs_the_cluster)
            .collect();
        let mut case = Self {
            name: scenario.name.clone(),
            user: scenario.user(),
            objects,
            manifest: without_status(manifest),
            needs_the_cluster,
        };
        let elapsed = Timestamp::now().duration_since(loader::NOW.parse().unwrap());
        let relocate = |key: &str, text: &str| {
            let is_namespace = key.to_lowercase().ends_with("namespace") || text.contains('/');
            match text.parse::<Timestamp>() {
                Ok(time) if text.contains('.') => format!("{:.6}", time + elapsed),
                Ok(time) => format!("{:.0}", time + elapsed),
                _ if is_namespace && renamed.contains(text.split('/').next().unwrap()) => {
                    format!("s{index}-{text}")
                }
                _ => text.to_owned(),
            }
        };
        case.all().for_each(|object| rewrite(object, "", &relocate));
        Some(case)
    }

    fn all(&mut self) -> impl Iterator<Item = &mut Value> {
        self.objects.iter_mut().chain([&mut self.manifest])
    }
}

fn rewrite(value: &mut Value, key: &str, change: &impl Fn(&str, &str) -> String) {
    match value {
        Value::String(text) => *text = change(key, text),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, key, change)),
        Value::Object(fields) => fields
            .iter_mut()
            .for_each(|(key, inner)| rewrite(inner, key, change)),
        _ => {}
    }
}

fn group(object: &Value) -> &str {
    let api_version = object["apiVersion"].as_str().unwrap();
    api_version.split_once('/').map_or("", |(group, _)| group)
}

fn is_custom(object: &Value) -> bool {
    group(object).contains('.')
        && !group(object).ends_with(".k8s.io")
        && object["kind"] != "GuardPolicy"
}

/// The scenarios' objects are too terse for real schemas, so each kind gets a definition with none,
/// in one version.
fn define_kinds(cluster: &Cluster, cases: &mut [Case]) {
    let mut defined = BTreeMap::new();
    for object in cases
        .iter_mut()
        .flat_map(Case::all)
        .filter(|object| is_custom(object))
    {
        let (group, kind) = (
            group(object).to_owned(),
            object["kind"].as_str().unwrap().to_lowercase(),
        );
        let plural = if kind.ends_with('s') {
            kind + "es"
        } else if let Some(stem) = kind.strip_suffix('y') {
            format!("{stem}ies")
        } else {
            kind + "s"
        };
        let name = format!("{plural}.{group}");
        let define = || {
            let version = object["apiVersion"].as_str().unwrap().rsplit('/').next();
            let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
            let is_namespaced = object["metadata"]["namespace"].is_string();
            cluster.store(json!({
                "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
                "metadata": {"name": name},
                "spec": {
                    "group": group, "names": {"kind": object["kind"], "plural": plural},
                    "scope": if is_namespaced { "Namespaced" } else { "Cluster" },
                    "versions": [{
                        "name": version, "served": true, "storage": true,
                        "schema": {"openAPIV3Schema": schema},
                    }],
                },
            }));
            // This waits for discovery to show the kind.
            cluster.collection(object);
            object["apiVersion"].clone()
        };
        object["apiVersion"] = defined.entry(name.clone()).or_insert_with(define).clone();
    }
}
