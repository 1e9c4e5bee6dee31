//! The plans that `check` prints for the fleet in `examples/class-edit`.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::*;

const STATE: &str = "examples/class-edit/state.yaml";

/// The object as a manifest in Git would have it.
fn manifest(kind: &str, name: &str) -> Value {
    let state = objects(&std::fs::read_to_string(repository(STATE)).unwrap());
    let is_it = |object: &Value| object["kind"] == kind && object["metadata"]["name"] == name;
    let mut object = state.into_iter().find(is_it).unwrap();
    object.as_object_mut().unwrap().remove("status");
    object
}

fn plan(state: impl AsRef<Path>, commit: &[&Value]) -> String {
    let mut command = binary();
    command.args(["check", "-f", "-", "--now=2026-03-02T10:00:00Z", "--state"]);
    let output = command
        .arg(state.as_ref())
        .run_with(&json!(commit).to_string());
    assert!(output.stdout.contains("plan:"), "{output:#?}");
    output.stdout
}

#[test]
fn an_edit_whose_machines_are_listed_under_another_does_not_pass_for_harmless() {
    let mut cluster = manifest("Cluster", "billing");
    cluster["spec"]["topology"]["version"] = "v1.34.1".into();
    let mut class = manifest("ClusterClass", "standard");
    class["spec"]["patches"][0]["definitions"][0]["jsonPatches"][0]["path"] =
        "/spec/template/spec/diskGiB".into();
    for commit in [[&cluster, &class], [&class, &cluster]] {
        let text = plan(STATE, &commit);
        assert!(
            text.contains("that are listed under") && !text.contains("no machine"),
            "{text}"
        );
        assert_eq!(text.matches("12 machines of").count(), 1, "{text}");
    }
}

#[test]
fn a_pool_that_goes_is_listed_under_its_cluster() {
    let mut cluster = manifest("Cluster", "billing");
    cluster["spec"]["topology"]["workers"]["machineDeployments"] = json!([]);
    let mut class = manifest("ClusterClass", "standard");
    class["spec"]["patches"][0]["name"] = "renamed".into();
    let text = plan(STATE, &[&class, &cluster]);
    assert!(
        text.contains("Cluster fleet/billing deletes 12 machines"),
        "{text}"
    );
}

#[test]
fn a_hidden_value_fits_a_wider_schema_and_may_not_fit_a_narrower_one() {
    let scratch = Scratch::new();
    let snapshot = binary().args(["snapshot", "--state", STATE]).run().ok();
    let snapshot = scratch.write("snapshot.yaml", snapshot);
    for (schema, said) in [
        (json!({"enum": ["dev", "prod", "test"]}), "no machine"),
        (
            json!({"enum": ["test", "prod", "dev"], "description": "Its size"}),
            "no machine",
        ),
        (json!({"enum": ["dev", "test"]}), "hides the value of tier"),
        (json!({"maxLength": 3}), "hides the value of tier"),
    ] {
        let mut class = manifest("ClusterClass", "standard");
        let stored = &mut class["spec"]["variables"][0]["schema"]["openAPIV3Schema"];
        json_patch::merge(stored, &schema);
        let text = plan(&snapshot, &[&class]);
        assert!(text.contains(said), "{schema}: {text}");
    }
}
