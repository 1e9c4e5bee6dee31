//! What edits do to machines: the scenarios' plans, what real controllers did, and public classes.

mod public_classes;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::loader::{self, Request};
use super::{change, fleet, now};
use crate::engine::change::{Change, Deadline};
use crate::engine::plan::{Effect, PlanLine, plan_commit};
use crate::engine::policy::PolicySet;

fn plan_of(state: &[Value], changes: &[Change]) -> Vec<PlanLine> {
    plan_commit(changes, &fleet(state), PolicySet::defaults(), now()).concat()
}

/// The changes by which `manifests` replace their namesakes in `state`.
fn commit(state: &[Value], manifests: &[Value]) -> Vec<Change> {
    let name = |it: &Value| {
        [
            &it["kind"],
            &it["metadata"]["namespace"],
            &it["metadata"]["name"],
        ]
        .map(Value::clone)
    };
    let request = |manifest: &Value| match state.iter().find(|it| name(it) == name(manifest)) {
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
        .map(|it| change(&request(it), "operator").unwrap())
        .collect()
}

fn line(entry: &PlanLine) -> String {
    let effect = json!(entry.effect);
    let causes = Some(entry.causes.join("; ")).filter(|it| !it.is_empty());
    let causes = causes.map(|it| format!(": {it}")).unwrap_or_default();
    let doubt = entry
        .uncertain_because
        .as_ref()
        .map(|it| format!(" ({it})"))
        .unwrap_or_default();
    format!(
        "{} {} {}{causes}{doubt}",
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
            assert!(of_class.iter().all(|it| it.effect == Effect::Replace));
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
            .map(|it| it.effect)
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
        // A description makes the guard render the class, though it is no input.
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

#[test]
#[ignore = "needs ../shared"]
fn the_plan_is_what_real_controllers_did() {
    let file = std::fs::File::open(shared("cases/effects.jsonl.gz")).unwrap();
    let lines: Vec<_> = BufReader::new(flate2::read::GzDecoder::new(file))
        .lines()
        .collect();
    assert!(lines.len() > 40);
    for line in lines {
        let case: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let [state, edits] = ["state", "edits"].map(|key| case[key].as_array().unwrap());
        let plan = plan_of(state, &commit(state, edits));
        let (broken, replaced): (Vec<_>, Vec<_>) =
            plan.iter().partition(|it| it.effect == Effect::Break);
        let name = |it: &PlanLine| it.object.to_string().replace(' ', "/");
        let machines: BTreeMap<_, _> = replaced
            .iter()
            .map(|it| (name(it), it.machines.least))
            .collect();
        let broken: Vec<_> = broken.iter().map(|it| &it.object.name).collect();
        assert_eq!(
            json!([machines, broken]),
            json!([case["replaced"], case["broken"]]),
            "{}: {plan:#?}",
            case["id"]
        );
        assert!(
            replaced.iter().all(|it| it.effect == Effect::Replace),
            "{}: {plan:#?}",
            case["id"]
        );
    }
}
