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
    let users: Vec<_> = patches
        .iter()
        .map(|patch| &patch["object"]["name"])
        .collect();
    assert_eq!(users, ["prod", "workers"]);
    for entry in patches {
        let is_it = |object: &Value| {
            object["kind"] == entry["object"]["kind"]
                && object["metadata"]["name"] == entry["object"]["name"]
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

/// ClusterClass `standard` with `template` for its control plane.
fn class(template: &str) -> String {
    let reference = json!({"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2", "kind": "VSphereMachineTemplate", "name": template});
    let spec = json!({"controlPlane": {"machineInfrastructure": {"templateRef": reference}}});
    let metadata = json!({"name": "standard"});
    let class = json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "metadata": metadata, "spec": spec});
    format!("---\n{class}\n")
}

#[test]
fn a_class_is_copied_and_its_clusters_move_a_batch_at_a_time() {
    let cluster = |name: &str, wave: &str, version: &str, topology: Value| {
        let metadata = json!({"name": name, "labels": {"wave": wave}});
        let cluster = json!({"apiVersion": format!("cluster.x-k8s.io/{version}"), "kind": "Cluster", "metadata": metadata, "spec": {"topology": topology}});
        format!("---\n{cluster}\n")
    };
    let state = [
        class("small"),
        GENERATION.template("small", "/a"),
        cluster(
            "a",
            "1",
            "v1beta2",
            json!({"classRef": {"name": "standard"}}),
        ),
        cluster("b", "2", "v1beta1", json!({"class": "standard"})),
        cluster("c", "1", "v1beta2", json!({"classRef": {"name": "other"}})),
    ];
    let scratch = Scratch::new();
    let state = scratch.write("state.yaml", state.concat());
    let plan = |manifest: &str, flags: &[&str]| {
        let mut rotate = binary();
        rotate
            .args(["rotate", "-f", "-", "-o", "json", "--state"])
            .arg(&state);
        rotate.args(flags).run_with(manifest).json()
    };
    let class_edit = class("large") + &GENERATION.template("large", "/b");
    for manifest in [&class_edit, &GENERATION.template("small", "/b")] {
        let [first, second] = ["wave=1", "wave=2"].map(|wave| plan(manifest, &["-l", wave]));
        let (copy, template) = (&first["classes"][0], &first["templates"][0]);
        assert_eq!(*copy, second["classes"][0]);
        let reference = &copy["spec"]["controlPlane"]["machineInfrastructure"]["templateRef"];
        assert_eq!(reference["name"], template["metadata"]["name"]);
        assert_ne!(copy["metadata"]["name"], "standard");
        for (plan, name, path) in [(&first, "a", "classRef/name"), (&second, "b", "class")] {
            let path = format!("/spec/topology/{path}");
            let [entry] = plan["patches"].as_array().unwrap().as_slice() else {
                panic!("{plan:#}");
            };
            assert_eq!(entry["object"]["name"], name);
            assert_eq!(
                entry["patch"],
                json!([{"op": "test", "path": path, "value": "standard"}, {"op": "replace", "path": path, "value": copy["metadata"]["name"]}])
            );
        }
    }
    assert_eq!(
        plan(&class_edit, &[])["patches"].as_array().unwrap().len(),
        2
    );
}
