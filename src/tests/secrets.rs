//! No free text of a bootstrap config or a variable reaches a message or a snapshot.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::loader::{self, Request};
use super::{change, edit};
use crate::cli::redact;
use crate::engine::change::Change;
use crate::engine::findings::Finding;
use crate::engine::policy::PolicySet;
use crate::engine::profile::Role;
use crate::engine::rules::pool_upgrading;

const MARK: &str = "planted";
/// Everything below one of these is a bootstrap config, a variable's value or a patch's.
const FREE_TEXT_BELOW: [&str; 5] = [
    "kubeadmConfigSpec",
    "value",
    "default",
    "example",
    "valueFrom",
];

/// An object with every field of `schema`, and `text` in each free text below those roots.
fn fill(schema: &Value, text: &str, planted: bool) -> Value {
    let child = |name: &str, child: &Value| {
        // Messages name a list's entries by these.
        let is_key = ["name", "path", "variable"].contains(&name) && child["type"] == "string";
        let is_taint = schema["properties"]["effect"].is_object();
        let is_root = FREE_TEXT_BELOW.contains(&name) && !is_taint;
        fill(child, text, !is_key && (planted || is_root))
    };
    let text = if planted { text } else { "plain" };
    match (
        schema["type"].as_str(),
        &schema["properties"],
        &schema["additionalProperties"],
    ) {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        (_, Value::Object(fields), _) => {
            let fields = fields
                .iter()
                .map(|(name, inner)| (name.clone(), child(name, inner)));
            fields.collect::<Map<_, _>>().into()
        }
        (_, _, each @ Value::Object(_)) => json!({"key": child("key", each)}),
        (Some("array"), ..) => json!([child("", &schema["items"])]),
        (Some("string"), ..) => text.into(),
        (Some("boolean"), ..) => true.into(),
        (Some("integer" | "number"), ..) => 1.into(),
        _ => json!({"nested": [text], "json": format!(r#"{{"auth":"{text}"}}"#)}),
    }
}

fn words(change: &Change) -> String {
    let say = |field| {
        Finding::new(&pool_upgrading::RULE, "")
            .changed(&[field])
            .body()
    };
    change.fields.iter().map(say).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn text_planted_in_every_free_field_of_the_real_crds_is_never_shown() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/crds");
    let mut tried = 0;
    for entry in walkdir::WalkDir::new(folder) {
        let path = entry.unwrap().into_path();
        let name = path.file_name().unwrap().to_string_lossy();
        if !name.contains("_kubeadm") && !name.starts_with("cluster.x-k8s.io_cluster") {
            continue;
        }
        let crd = &crate::files::read_all(std::slice::from_ref(&path)).unwrap()[0].value["spec"];
        for version in crd["versions"].as_array().unwrap() {
            let api_version = format!(
                "{}/{}",
                crd["group"].as_str().unwrap(),
                version["name"].as_str().unwrap()
            );
            let schema = &version["schema"]["openAPIV3Schema"]["properties"];
            let object = |text: &str| {
                json!({
                    "apiVersion": api_version, "kind": crd["names"]["kind"], "metadata": {"name": "a"},
                    "spec": fill(&schema["spec"], text, name.starts_with("bootstrap")),
                    "status": fill(&schema["status"], text, false),
                })
            };
            let (old, mut new) = (object("planted-old"), object("planted-new"));
            let Some(kind) = PolicySet::defaults().profiles().kind_of(&old) else {
                continue;
            };
            if api_version.contains("alpha") {
                continue;
            }
            let mut bare = old.clone();
            bare["spec"] = json!({});
            for old in [old, bare] {
                let said = words(
                    &change(
                        &Request::Update {
                            old,
                            new: new.clone(),
                        },
                        "operator",
                    )
                    .unwrap(),
                );
                assert!(said.contains("(hidden)"), "{name}: {said}");
                assert_eq!(
                    said.lines().find(|line| line.contains(MARK)),
                    None,
                    "{name}"
                );
            }
            redact(kind, &mut new);
            let saved = serde_json::to_string_pretty(&new).unwrap();
            assert_eq!(
                saved.lines().find(|line| line.contains(MARK)),
                None,
                "{name}"
            );
            tried += 1;
        }
    }
    assert!(tried >= 12, "{tried}");
}

#[test]
fn every_bootstrap_kind_hides_a_field_that_nobody_has_listed() {
    let kinds = PolicySet::defaults().profiles().kinds().iter();
    let kinds =
        kinds.filter(|kind| kind.group.starts_with("bootstrap.") && kind.role != Role::Evidence);
    let mut tried = 0;
    for kind in kinds {
        let name = kind.kind.replace('*', "Unknown");
        let old = json!({"apiVersion": format!("{}/v1", kind.group), "kind": name, "metadata": {"name": "a"}});
        let said = words(&edit(&old, "spec.template.spec.novel", MARK.into()));
        assert!(said.ends_with("(unset) -> (hidden)"), "{name}: {said}");
        tried += 1;
    }
    assert!(tried >= 4, "{tried}");
}

#[test]
fn a_value_is_shown_only_where_it_is_known_to_be_harmless() {
    let objects = loader::state(&["standalone"]);
    let control_plane = objects
        .iter()
        .find(|object| object["kind"] == "KubeadmControlPlane")
        .unwrap();
    let arguments = "joinConfiguration.nodeRegistration.kubeletExtraArgs";
    for (path, value, shown) in [
        (arguments, json!({"max-pods": "250"}), true),
        (
            arguments,
            json!([{"name": "max-pods", "value": "250"}]),
            true,
        ),
        (arguments, json!({"vendor-key": "250"}), false),
        (
            arguments,
            json!([{"name": "vendor-key", "value": "250"}]),
            false,
        ),
        ("kubeletConfig.containerLogMaxFiles", json!(5), true),
        ("kubeletConfig.pinPassword", json!(5), false),
        (
            "clusterConfiguration.etcd.local.imageTag",
            json!("3.5.12-0"),
            true,
        ),
        (
            "clusterConfiguration.etcd.local.imageTag",
            json!("3.5-hunter2"),
            false,
        ),
        ("useExperimentalRetryJoin", json!(true), true),
        (
            "mounts",
            json!([["//nas/share", "/mnt", "cifs", "password=hunter2"]]),
            false,
        ),
    ] {
        let said = words(&edit(
            control_plane,
            &format!("spec.kubeadmConfigSpec.{path}"),
            value,
        ));
        assert!(
            !said.is_empty() && said.contains("(hidden)") != shown,
            "{said}"
        );
    }
}

#[test]
fn a_snapshot_drops_the_code_that_registers_a_cluster() {
    let mut cluster = json!({
        "apiVersion": "eks.services.k8s.aws/v1alpha1", "kind": "Cluster", "metadata": {"name": "a"},
        "status": {"connectorConfig": {"activationCode": MARK, "provider": "OTHER"}},
    });
    let kind = PolicySet::defaults().profiles().kind_of(&cluster).unwrap();
    redact(kind, &mut cluster);
    let saved = cluster.to_string();
    assert!(!saved.contains(MARK) && saved.contains("OTHER"), "{saved}");
}
