//! What edits do to machines: the scenarios' plans, what real controllers did, and public classes.

mod public_classes;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::loader::{self, Request};
use super::{change, fleet, now};
use crate::engine::change::{Change, Deadline};
use crate::engine::plan::{Effect, PlanLine, PlanTotal, plan_commit};
use crate::engine::policy::PolicySet;

fn plan_of(state: &[Value], changes: &[Change]) -> Vec<PlanLine> {
    plan_commit(changes, &fleet(state), PolicySet::defaults(), now()).concat()
}

/// The changes by which `manifests` replace their namesakes in `state`.
fn commit(state: &[Value], manifests: &[Value]) -> Vec<Change> {
    let name = |object: &Value| {
        [
            &object["kind"],
            &object["metadata"]["namespace"],
            &object["metadata"]["name"],
        ]
        .map(Value::clone)
    };
    let request =
        |manifest: &Value| match state.iter().find(|stored| name(stored) == name(manifest)) {
            Some(old) => {
                let mut new = manifest.clone();
                new["metadata"]["uid"] = old["metadata"]["uid"].clone();
                Request::Update {
                    old: old.clone(),
                    new,
                }
            }
            None => Request::Create(manifest.clone()),
        };
    manifests
        .iter()
        .map(|manifest| change(&request(manifest), "operator").unwrap())
        .collect()
}

fn line(entry: &PlanLine) -> String {
    let effect = json!(entry.effect);
    let causes = Some(entry.causes.join("; ")).filter(|causes| !causes.is_empty());
    let causes = causes
        .map(|causes| format!(": {causes}"))
        .unwrap_or_default();
    let reason = entry
        .uncertain_because
        .as_ref()
        .map(|reason| format!(" ({reason})"))
        .unwrap_or_default();
    format!(
        "{} {} {}{causes}{reason}",
        effect.as_str().unwrap(),
        entry.machines.least,
        entry.object.name
    )
}

fn stored<'s>(state: &'s [Value], target: &str) -> &'s Value {
    &state[loader::position(state, target)]
}

fn edited(state: &[Value], target: &str, path: &str, value: Value) -> Value {
    let mut object = stored(state, target).clone();
    loader::set(&mut object, path, &value);
    object
}

#[test]
fn each_scenario_gets_its_plan() {
    let mut wrong = Vec::new();
    for scenario in loader::all().into_values().flatten() {
        let change = change(&scenario.request(), &scenario.user()).unwrap();
        let plan: Vec<_> = plan_of(&scenario.objects(), &[change])
            .iter()
            .map(line)
            .collect();
        assert!(
            !plan.concat().contains("-secret"),
            "{} shows a secret",
            scenario.name
        );
        if scenario.plan.is_some_and(|expected| expected != plan) {
            wrong.push(format!("{}: {plan:#?}", scenario.name));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_commit_is_planned_as_a_whole_in_any_order() {
    let state = loader::state(&["topology", "topology-patched"]);
    let mut copy = edited(
        &state,
        "VSphereMachineTemplate/worker",
        "metadata.name",
        "new".into(),
    );
    let mut class = edited(
        &state,
        "ClusterClass/standard",
        "spec.workers.machineDeployments.0.infrastructure.templateRef.name",
        "new".into(),
    );
    // Alone, each of the two edits of this variable breaks the topology.
    loader::set(
        &mut class,
        "spec.variables.4",
        &json!({"name": "zone", "required": true}),
    );
    let cluster = edited(
        &state,
        "Cluster/prod",
        "spec.topology.variables.2",
        json!({"name": "zone", "value": "a"}),
    );
    for expected in [0, 2] {
        let mut manifests = [class.clone(), cluster.clone(), copy.clone()];
        for _ in 0..3 {
            manifests.rotate_left(1);
            let changes = commit(&state, &manifests);
            let plans = plan_commit(&changes, &fleet(&state), PolicySet::defaults(), now());
            let of_class = &plans[loader::position(&manifests, "ClusterClass/standard")];
            assert_eq!((plans.concat().len(), of_class.len()), (expected, expected));
            assert!(of_class.iter().all(|entry| entry.effect == Effect::Replace));
        }
        copy["spec"]["template"]["spec"]["numCPUs"] = 16.into();
    }
}

#[test]
fn past_the_deadline_a_cluster_may_be_replaced() {
    let state = loader::state(&["topology", "topology-patched"]);
    let class = edited(
        &state,
        "ClusterClass/standard",
        "spec.patches.0.name",
        "renamed".into(),
    );
    let effects = |checks_in_time: usize| {
        let (mut changes, checks) = (
            commit(&state, std::slice::from_ref(&class)),
            AtomicUsize::new(0),
        );
        changes[0].deadline = Deadline(Some(Arc::new(move || {
            checks.fetch_add(1, Ordering::Relaxed) >= checks_in_time
        })));
        plan_of(&state, &changes)
            .iter()
            .map(|entry| entry.effect)
            .collect::<Vec<_>>()
    };
    assert_eq!(effects(usize::MAX), []);
    assert_eq!(effects(0), [Effect::MayReplace; 2]);
    assert_eq!(effects(2), [Effect::MayReplace; 2]);
}

#[test]
fn no_impact_comes_of_an_unchanged_input_or_of_the_order_of_variables() {
    let names =
        prop::sample::subsequence(vec!["size", "registryPassword", "dnsTag", "owner"], 0..=4);
    let variables = || {
        let named = |(names, values): (Vec<&str>, [String; 4])| {
            names
                .iter()
                .zip(values)
                .map(|(name, value)| json!({"name": name, "value": value}))
                .collect::<Vec<_>>()
        };
        let list = (names.clone(), prop::array::uniform4("[a-c1:\\[ ]{0,4}")).prop_map(named);
        list.prop_flat_map(|list| (Just(list.clone()), Just(list).prop_shuffle()))
    };
    let base = loader::state(&["topology", "topology-patched"]);
    let definitions = stored(&base, "ClusterClass/standard")["spec"]["variables"]
        .as_array()
        .unwrap()
        .clone();
    let inputs = (variables(), variables(), Just(definitions).prop_shuffle());
    let rolled = AtomicUsize::new(0);
    let checked = TestRunner::deterministic().run(&inputs, |(values, overrides, definitions)| {
        let with = |values: &[Value], overrides: &[Value]| {
            let mut cluster = edited(
                &base,
                "Cluster/prod",
                "spec.topology.variables",
                values.into(),
            );
            loader::set(
                &mut cluster,
                "spec.topology.workers.machineDeployments.1.variables.overrides",
                &overrides.into(),
            );
            cluster
        };
        let mut state = base.clone();
        state[loader::position(&base, "Cluster/prod")] = with(&values.0, &overrides.0);
        let class = edited(
            &base,
            "ClusterClass/standard",
            "spec.variables",
            definitions.into(),
        );
        let described = edited(
            &base,
            "ClusterClass/standard",
            "spec.patches.0.description",
            "Folders".into(),
        );
        for manifests in [
            state.clone(),
            vec![described],
            vec![with(&values.1, &overrides.1), class],
        ] {
            let plan = plan_of(&state, &commit(&state, &manifests));
            prop_assert!(plan.is_empty(), "{plan:?}");
        }
        let swapped = plan_of(&state, &commit(&state, &[with(&overrides.0, &values.0)]));
        rolled.fetch_add(swapped.len().min(1), Ordering::Relaxed);
        Ok(())
    });
    checked.unwrap();
    assert!(rolled.into_inner() > 100, "other values do have an impact");
}

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared")
        .join(path)
}

/// The states were saved from real controllers, which had written all that they could.
#[test]
fn a_recorded_topology_renders_to_the_objects_that_cluster_api_generated() {
    let (mut unpaused, mut wrong) = (0, Vec::new());
    for name in ["effects", "templates"] {
        let file = format!("{}/tests/cases/{name}.jsonl.gz", env!("CARGO_MANIFEST_DIR"));
        let lines = BufReader::new(flate2::read::GzDecoder::new(
            std::fs::File::open(file).unwrap(),
        ))
        .lines();
        for line in lines {
            let mut case: Value = serde_json::from_str(&line.unwrap()).unwrap();
            let id = case["id"].take();
            let state = case["state"].as_array_mut().unwrap();
            let mut running = Vec::new();
            for cluster in state
                .iter_mut()
                .filter(|object| object["spec"]["topology"].is_object())
            {
                cluster["spec"]["paused"] = false.into();
                running.push(cluster.clone());
                cluster["spec"]["paused"] = true.into();
            }
            unpaused += running.len();
            let plan = plan_of(state, &commit(state, &running));
            let pending = plan
                .iter()
                .filter(|entry| entry.causes.concat().contains(" change"));
            wrong.extend(pending.map(|entry| format!("{id}: {}", self::line(entry))));
        }
    }
    assert!(
        wrong.is_empty() && unpaused > 150,
        "{unpaused}\n{}",
        wrong.join("\n")
    );
}

#[test]
fn a_class_that_asks_for_too_much_is_stopped_and_the_total_says_so() {
    let state = loader::state(&["topology", "topology-patched"]);
    let with_templates = |templates: Vec<String>| {
        let add = |template| json!({"op": "add", "path": "/spec/template/spec/folder", "valueFrom": {"template": template}});
        (
            "spec.patches.0.definitions.0.jsonPatches",
            templates.into_iter().map(add).collect(),
        )
    };
    let many = |count: usize, template: &str| {
        with_templates((0..count).map(|at| format!("# {at}\n{template}")).collect())
    };
    let nested = (0..8).fold(json!({"type": "string", "default": "x"}), |inner, _| {
        json!({"type": "array", "default": vec![json!({}); 10], "items": {"type": "object", "properties": {"a": inner}}})
    });
    let list = format!("{:?}", [0; 40]);
    let loops = (0..6).fold("true".to_owned(), |inner, at| {
        format!("{list}.all(x{at}, {inner})")
    });
    let ruled = json!({"type": "string", "x-kubernetes-validations": [{"rule": loops}]});
    for (what, (path, value)) in [
        ("one loop", many(1, "{{ range 1000000000 }}{{ end }}")),
        (
            "work",
            many(
                20,
                "{{ range 9000 }}{{ $_ := sha1sum (repeat 9000 \"a\") }}{{ end }}",
            ),
        ),
        ("values", many(20, "[{{ repeat 5000 \"{a: 1},\" }}]")),
        (
            "aliases",
            many(
                20,
                "[&a [{{ repeat 80 \"{a: 1},\" }}], {{ repeat 80 \"*a,\" }}]",
            ),
        ),
        (
            "defaults",
            (
                "spec.variables.4",
                json!({"name": "deep", "schema": {"openAPIV3Schema": nested}}),
            ),
        ),
        ("CEL", ("spec.variables.0.schema.openAPIV3Schema", ruled)),
    ] {
        let class = edited(&state, "ClusterClass/standard", path, value);
        let said = if what == "one loop" {
            "limits"
        } else {
            "budget"
        };
        let total = PlanTotal::of_entries(&plan_of(&state, &commit(&state, &[class]))).to_string();
        assert!(
            total.starts_with("may replace") && total.contains(said),
            "{what}: {total}"
        );
    }
}

#[test]
fn a_variable_is_held_to_its_format_and_its_rules() {
    let rule = |rule: &str| json!({"x-kubernetes-validations": [{"rule": rule}]});
    let format = |format: &str| json!({"format": format});
    for (schema, fitting, unfitting) in [
        (format("ipv4"), json!("10.0.0.01"), json!("10.0.0")),
        (format("ipv6"), json!("fd00::1"), json!("10.0.0.1")),
        (format("cidr"), json!("10.0.0.0/8"), json!("10.0.0.0/33")),
        (
            format("hostname"),
            json!("a-1.example"),
            json!("a_1.example"),
        ),
        (
            format("uri"),
            json!("https://a.example"),
            json!("a.example"),
        ),
        (
            format("date-time"),
            json!("2026-03-02T10:00:00Z"),
            json!("2026-03-02"),
        ),
        (format("duration"), json!("1h30m"), json!("90")),
        (format("byte"), json!("YQ=="), json!("YQ")),
        (json!({"pattern": "^\\w+$"}), json!("a_1"), json!("é")),
        (json!({"type": "object"}), json!({}), json!({"a": 1})),
        (rule("self.matches('^[a-z]+$')"), json!("a"), json!("A")),
        (
            rule("self.all(x, self.exists_one(y, x == y))"),
            json!([1, 2]),
            json!([1, 1]),
        ),
        (
            rule("self.min <= self.max"),
            json!({"min": 1, "max": 1}),
            json!({"min": 2, "max": 1}),
        ),
    ] {
        let breaks = |value: &Value| {
            let mut state = loader::state(&["topology", "topology-patched"]);
            let [cluster, class] = ["Cluster/prod", "ClusterClass/standard"]
                .map(|name| loader::position(&state, name));
            loader::set(
                &mut state[cluster],
                "spec.topology.variables.2",
                &json!({"name": "owner", "value": value}),
            );
            state[class]["spec"]["variables"][3]["schema"] = json!({});
            let path = "spec.variables.3.schema.openAPIV3Schema";
            let class = edited(&state, "ClusterClass/standard", path, schema.clone());
            plan_of(&state, &commit(&state, &[class]))
                .iter()
                .any(|entry| entry.effect == Effect::Break)
        };
        assert_eq!(
            [&fitting, &unfitting].map(breaks),
            [false, true],
            "{schema}"
        );
    }
}

#[test]
fn a_size_is_shown_unless_it_may_come_from_a_secret() {
    let state = loader::state(&["topology", "topology-patched"]);
    for (template, shown) in [
        ("ubuntu-2404", true),
        ("{{ .size }}", true),
        ("{{ if .registryPassword }}ubuntu-2404{{ end }}", true),
        ("{{ .registryPassword }}", false),
    ] {
        let operation = json!({"op": "add", "path": "/spec/template/spec/template", "valueFrom": {"template": template}});
        let class = edited(
            &state,
            "ClusterClass/standard",
            "spec.patches.0.definitions.0.jsonPatches.1",
            operation,
        );
        let said = line(&plan_of(&state, &commit(&state, &[class]))[0]);
        assert_eq!(said.contains("(template: ubuntu -> "), shown, "{said}");
    }
}

/// An edit of the Cluster in the same commit makes the guard evaluate every operation.
#[test]
fn evaluating_only_what_an_edit_changes_gives_the_same_effects_as_evaluating_all() {
    let paths = [
        "files",
        "files/-",
        "files/0",
        "ntp",
        "ntp/servers",
        "ntp/servers/-",
        "preKubeadmCommands/-",
    ];
    let values = [
        "[]",
        "{servers: []}",
        "path: /{{ .size }}",
        "path: /small",
        "path: /b",
        "{{ fail .size }}",
    ];
    let verbs = ["add", "add", "add", "add", "replace", "remove"];
    let operation = (select(verbs.to_vec()), select(paths.to_vec()), select(values.to_vec())).prop_map(|(verb, path, value)| {
        json!({"op": verb, "path": format!("/spec/template/spec/{path}"), "valueFrom": {"template": value}})
    });
    let mut base = loader::state(&["topology", "topology-patched"]);
    let join = loader::position(&base, "KubeadmConfigTemplate/join");
    loader::set(
        &mut base[join],
        "spec.template.spec",
        &json!({"files": [], "ntp": {"servers": []}}),
    );
    let owned = edited(
        &base,
        "Cluster/prod",
        "spec.topology.variables.2",
        json!({"name": "owner", "value": "shop"}),
    );
    let inputs = (
        prop::collection::vec(operation.clone(), 1..5),
        any::<prop::sample::Index>(),
        prop::option::of(operation),
    );
    let seen = std::cell::RefCell::new(std::collections::BTreeSet::new());
    let checked = TestRunner::deterministic().run(&inputs, |(mut operations, at, replacement)| {
        let class = |operations: &[Value]| {
            edited(
                &base,
                "ClusterClass/standard",
                "spec.patches.1.definitions.0.jsonPatches",
                operations.into(),
            )
        };
        let mut state = base.clone();
        state[loader::position(&base, "ClusterClass/standard")] = class(&operations);
        let at = at.index(operations.len());
        operations.splice(at..=at, replacement);
        let [changed, all] = [
            vec![class(&operations)],
            vec![class(&operations), owned.clone()],
        ]
        .map(|manifests| {
            let plan = plan_of(&state, &commit(&state, &manifests));
            Vec::from_iter(plan.iter().map(|entry| entry.effect))
        });
        prop_assert_eq!(&changed, &all);
        seen.borrow_mut().insert(all.first().copied());
        Ok(())
    });
    checked.unwrap();
    assert_eq!(
        seen.into_inner().len(),
        4,
        "no change, may-replace, replace and break all occur"
    );
}
