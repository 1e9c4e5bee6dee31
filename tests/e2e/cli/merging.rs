//! `check` finds the very fields that a real `kubectl apply` or `helm upgrade` would change.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{failure, results};
use crate::support::*;

/// A kind whose whole spec is fixed, so that every changed field is reported.
const DEFINITION: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gcpmachinetemplates.infrastructure.cluster.x-k8s.io}
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names: {kind: GCPMachineTemplate, plural: gcpmachinetemplates}
  versions:
    - {name: v1beta1, served: true, storage: true, schema: &schema {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
        size: {type: integer},
        zone: {type: string},
        power: {type: string, default: hard},
        disks: {type: array, items: &entry {type: object, required: [name], properties: {
          name: {type: string}, label: {type: string}, mode: {type: string, default: thin}}}},
        ports: {type: array, items: *entry, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]}
      }}}}}}
    - {name: v1alpha4, served: true, storage: false, schema: *schema}
";
const FIRST: &str =
    "{size: 2, zone: a, power: hard, disks: [{name: d}], ports: [{name: p}, {name: q}]}";
const EDITS: [&str; 5] = [
    FIRST,
    "{size: 0x2, zone: no-where, disks: [{name: d}], ports: [{name: p}, {name: q}], unknown: 1}",
    "{size: 2, disks: [{name: d, mode: thick}], ports: [{name: p}, {name: q}]}",
    "{size: 2, zone: a, power: soft, disks: [{name: d}], ports: [{name: p}]}",
    "{size: 2, zone: a, ports: [{name: p}, {name: q}]}",
];

fn manifest(name: &str, spec: &str) -> String {
    format!(
        "apiVersion: infrastructure.cluster.x-k8s.io/v1beta1\nkind: GCPMachineTemplate\nmetadata: {{name: {name}}}\nspec: {spec}\n"
    )
}

/// The fields of the spec under which two objects differ.
fn changed(before: &Value, after: &Value) -> BTreeSet<String> {
    let fields = ["size", "zone", "power", "disks", "ports", "unknown"].into_iter();
    fields
        .filter(|field| before["spec"][field] != after["spec"][field])
        .map(str::to_owned)
        .collect()
}

fn reported(output: Output) -> BTreeSet<String> {
    let results = results(output);
    let fields = &results[0]["findings"][0]["fields"];
    let field = |path: &Value| {
        path.as_str()
            .unwrap()
            .split(['.', '['])
            .nth(1)
            .unwrap()
            .to_owned()
    };
    fields.as_array().into_iter().flatten().map(field).collect()
}

#[test]
fn the_fields_reported_are_those_that_kubectl_would_change() {
    let (cluster, scratch) = (Cluster::builder().no_crds().start(), Scratch::new());
    cluster.load(DEFINITION);
    let schema = "/openapi/v3/apis/infrastructure.cluster.x-k8s.io/v1beta1";
    until("the schema", || {
        cluster.request("GET", schema, &Value::Null).succeeded()
    });
    let check = |flags: &[&str], manifest: &str| {
        cluster
            .binary()
            .args(["check", "-f", "-", "-o", "json"])
            .args(flags)
            .run_with(manifest)
    };

    let server_side = "--server-side --field-manager flux";
    let histories = [
        ("applied", "apply", "", false),
        ("created", "create", "", false),
        ("applied-and-edited", "apply", "", true),
        (
            "synced",
            &format!("apply {server_side}"),
            server_side,
            false,
        ),
        (
            "synced-and-edited",
            &format!("apply {server_side}"),
            server_side,
            true,
        ),
    ];
    let mut seen = BTreeSet::new();
    for (name, first, flags, edited) in histories {
        eventually("the kind", || {
            cluster
                .kubectl_with(&format!("{first} -f -"), &manifest(name, FIRST))
                .when(Output::succeeded)
        });
        let object = &objects(&manifest(name, "{}"))[0];
        if edited {
            let label =
                |list| json!({"op": "add", "path": format!("/spec/{list}/0/label"), "value": "x"});
            cluster
                .request(
                    "PATCH",
                    &cluster.path(object),
                    &json!([label("disks"), label("ports")]),
                )
                .ok();
        }
        let before = cluster
            .request("GET", &cluster.path(object), &Value::Null)
            .ok();
        let state = scratch.write("state.yaml", cluster.binary().arg("snapshot").run().ok());
        let force = if flags.is_empty() {
            ""
        } else {
            "--force-conflicts"
        };
        for edit in EDITS {
            let manifest = manifest(name, edit);
            let is_pruned = edit.contains("unknown");
            if is_pruned && !flags.is_empty() {
                // A server-side apply refuses an unknown field outright.
                continue;
            }
            let dry_run = format!("{flags} {force} --validate=false --dry-run=server -o json");
            let expected = changed(&before, &cluster.apply(&dry_run, &manifest).json());
            assert_eq!(reported(check(&[], &manifest)), expected, "{name}: {edit}");
            if !is_pruned {
                let saved = check(&["--state", state.to_str().unwrap()], &manifest);
                assert_eq!(reported(saved), expected, "{name}, saved: {edit}");
            }
            seen.insert(expected);
        }
    }
    assert!(
        seen.len() > 5 && seen.contains(&BTreeSet::new()),
        "{seen:?}"
    );

    // Helm 3 patches client-side, and Helm 4 does for a release that began that way.
    scratch.write(
        "chart/Chart.yaml",
        "{apiVersion: v2, name: a, version: 1.0.0}",
    );
    for (release, server_side) in [("patched", "false"), ("helm-applied", "true")] {
        let upgrade = |spec: &str| {
            scratch.write("chart/templates/a.yaml", manifest(release, spec));
            let mut helm = std::process::Command::new(tool("helm"));
            helm.env("KUBECONFIG", &cluster.kubeconfig)
                .env("HOME", scratch.path(""));
            helm.args([
                "upgrade",
                "--install",
                release,
                &format!("--server-side={server_side}"),
            ]);
            helm.arg(scratch.path("chart")).run().ok();
            let object = &objects(&manifest(release, "{}"))[0];
            cluster
                .request("GET", &cluster.path(object), &Value::Null)
                .ok()
        };
        let mut before = upgrade(FIRST);
        for edit in &EDITS[2..] {
            let predicted = reported(check(&[], &manifest(release, edit)));
            let after = upgrade(edit);
            assert_eq!(predicted, changed(&before, &after), "{release}: {edit}");
            before = after;
        }
    }

    let in_version = |version| {
        manifest("applied", &FIRST.replace("zone: a", "zone: b")).replace("v1beta1", version)
    };
    assert_eq!(
        reported(check(&[], &in_version("v1alpha4"))),
        ["zone".to_owned()].into()
    );
    let line = failure(check(&[], &in_version("v9")));
    assert!(
        line.contains("serves GCPMachineTemplate as") && line.contains("/v9"),
        "{line}"
    );
}
