//! `rotate`: which patches it prints, and when it prints none.

use serde_json::{Value, json};

use super::{EXAMPLE, failure};
use crate::support::*;

const GENERATION: Generation = Generation::V1beta2;

fn rotate(state: &str, manifest: &str) -> Output {
    let scratch = Scratch::new();
    let mut command = binary();
    command.args(["rotate", "-f", "-", "-o", "json", "--state"]);
    command
        .arg(scratch.write("state.yaml", state))
        .run_with(manifest)
}

fn settled() -> String {
    GENERATION.standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.33.4"))
}

#[test]
fn each_user_gets_a_patch_that_applies_once() {
    let state = settled() + &GENERATION.deployment("other", "v1.33.4", "large");
    let plan = rotate(&state, &GENERATION.template("small", "/b")).json();
    let name = plan["templates"][0]["metadata"]["name"].as_str().unwrap();
    let patches = plan["patches"].as_array().unwrap();
    let users: Vec<_> = patches.iter().map(|it| &it["object"]["name"]).collect();
    assert_eq!(users, ["prod", "workers"]);
    for entry in patches {
        let is_it = |it: &Value| {
            it["kind"] == entry["object"]["kind"]
                && it["metadata"]["name"] == entry["object"]["name"]
        };
        let mut user = objects(&state).into_iter().find(is_it).unwrap();
        let patch: json_patch::Patch = serde_json::from_value(entry["patch"].clone()).unwrap();
        json_patch::patch(&mut user, &patch).unwrap();
        assert!(user.to_string().contains(name), "{user}");
        assert!(
            json_patch::patch(&mut user, &patch).is_err(),
            "its tests let it apply twice"
        );
    }
}

#[test]
fn a_patch_that_would_be_refused_now_comes_with_a_warning() {
    let upgrading = GENERATION.standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.32.8"));
    let manifest = GENERATION.template("small", "/b");
    assert!(
        rotate(&upgrading, &manifest)
            .stderr
            .contains("has to wait: [pool-upgrading]")
    );
    assert_eq!(rotate(&settled(), &manifest).stderr, "");
}

#[test]
fn a_clone_is_not_rotated() {
    let owned = "{name: small, labels: {topology.cluster.x-k8s.io/owned: ''}}";
    let topology = "spec: {topology: {classRef: {name: standard}}, controlPlaneRef:";
    let state = settled()
        .replace("{name: small}", owned)
        .replace("spec: {controlPlaneRef:", topology);
    let output = rotate(&state, &GENERATION.template("small", "/b"));
    let advice = "spec.topology of Cluster default/prod, or rotate the template that ClusterClass default/standard names";
    assert!(
        output.code == Some(1) && output.stderr.contains(advice),
        "{output:#?}"
    );
    assert_eq!(
        serde_json::from_str::<Value>(&output.stdout).unwrap(),
        json!({"templates": [], "patches": []})
    );
}

#[test]
fn an_unchanged_template_is_an_error() {
    let line = failure(
        binary()
            .args(["rotate", "-f", "examples/state"])
            .args(EXAMPLE)
            .run(),
    );
    assert!(line.contains("nothing to rotate"), "{line}");
}
