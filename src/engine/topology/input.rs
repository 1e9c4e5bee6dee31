//! The part of an object from which a topology is computed.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::cluster::SEQUENCE_ANNOTATIONS;
use super::template::{Program, READS};
use super::{items, text};
use crate::engine::profile::{FieldPath, Role, Step};

/// A snapshot has this and a digest in place of a secret.
pub const DIGEST_PREFIX: &str = "redacted:";

/// Cluster API hides the first two from patches. A pause or an override must never look like a rollout.
const UNSEEN_ANNOTATIONS: [&str; 4] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "cluster.x-k8s.io/conversion-data",
    "cluster.x-k8s.io/paused",
    "upgrade-guard.dev/",
];

const NOTED_READS: &str = "upgrade-guard.dev/reads";

/// It is kept as JSON text, which takes a fraction of the room that values do.
#[derive(Clone, PartialEq)]
pub struct TopologyInput(Arc<str>);

impl TopologyInput {
    /// `None` for an object that has no part in a topology.
    pub fn read(role: Role, object: &Value) -> Option<Self> {
        let spec = &object["spec"];
        let kept = match role {
            Role::Cluster if spec["topology"].is_object() => cluster(object),
            Role::Class => class(object),
            Role::Template if spec["template"].is_object() => {
                json!({"apiVersion": object["apiVersion"], "spec": spec})
            }
            _ => return None,
        };
        Some(Self(kept.to_string().into()))
    }

    /// Whether it is too large for a cache to keep many of.
    pub fn is_large(&self) -> bool {
        self.0.len() > 64 << 10
    }

    /// Whether a class has claimed this template, which its controller does with all that it names.
    pub fn is_claimed(template: &Value) -> bool {
        let owners = items(&template["metadata"]["ownerReferences"]);
        owners.iter().any(|owner| owner["kind"] == "ClusterClass")
    }

    /// Notes in a snapshot's class which variables each hidden template reads, so that an edit of
    /// the others can still be told to do nothing.
    pub fn note_reads(class: &Value, redacted: &mut Value) {
        let mut plain = class["spec"]["patches"].clone();
        let mut hidden = redacted["spec"]["patches"].clone();
        let pairs = go_templates(&mut plain).zip(go_templates(&mut hidden));
        let noted: Map<_, _> = pairs
            .filter(|(plain, hidden)| plain != hidden)
            .map(|(plain, hidden)| {
                let reads: String = Program::parse(text(plain))
                    .reads()
                    .iter()
                    .map(|it| format!(" .{it}"))
                    .collect();
                (text(hidden).to_owned(), reads.into())
            })
            .collect();
        if !noted.is_empty() {
            redacted["metadata"]["annotations"][NOTED_READS] =
                Value::from(noted).to_string().into();
        }
    }

    /// Whether a patch can read this field of a Cluster, through the `builtin` variable.
    pub fn is_builtin(field: &FieldPath) -> bool {
        let is = |step: &Step, test: &dyn Fn(&str) -> bool| matches!(step, Step::Field(name) if test(name));
        let is_unseen = |key: &str| {
            UNSEEN_ANNOTATIONS
                .iter()
                .chain(&SEQUENCE_ANNOTATIONS)
                .any(|it| key.starts_with(it))
        };
        let is_read = |name: &str| matches!(name, "metadata" | "replicas" | "clusterNetwork");
        field.0.iter().any(|step| is(step, &is_read))
            && !field.0.iter().any(|step| is(step, &is_unseen))
    }

    pub(super) fn parse(&self) -> Value {
        serde_json::from_str(&self.0).unwrap_or_default()
    }

    /// Tells it from all others that are alive, at no cost.
    pub(super) fn address(&self) -> usize {
        self.0.as_ptr().addr()
    }
}

impl std::fmt::Debug for TopologyInput {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "TopologyInput({} bytes)", self.0.len())
    }
}

fn cluster(object: &Value) -> Value {
    let (metadata, spec) = (&object["metadata"], &object["spec"]);
    let mut annotations = metadata["annotations"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    annotations.retain(|key, _| !UNSEEN_ANNOTATIONS.iter().any(|it| key.starts_with(it)));
    let mut topology = spec["topology"].clone();
    // Cluster API's own webhook adds the `v`.
    topology["version"] = format!("v{}", text(&topology["version"]).trim_start_matches('v')).into();
    json!({
        "uid": metadata["uid"],
        "labels": metadata["labels"],
        "annotations": annotations,
        "network": spec["clusterNetwork"],
        "topology": topology,
    })
}

fn class(object: &Value) -> Value {
    let definition = |name: &Value, definition: &Value| {
        let mut schema = definition["schema"]["openAPIV3Schema"].clone();
        drop_prose(&mut schema);
        json!({"name": name, "required": definition["required"], "schema": schema})
    };
    let spec = &object["spec"];
    let inline = items(&spec["variables"])
        .iter()
        .map(|it| definition(&it["name"], it));
    let discovered = items(&object["status"]["variables"])
        .iter()
        .filter_map(|it| {
            let mut definitions = items(&it["definitions"]).iter();
            Some(definition(
                &it["name"],
                definitions.find(|it| text(&it["from"]) != "inline")?,
            ))
        });
    let mut patches = spec["patches"].clone();
    let noted: Value = serde_json::from_str(text(&object["metadata"]["annotations"][NOTED_READS]))
        .unwrap_or_default();
    for template in go_templates(&mut patches) {
        if let Some(reads) = noted[text(template)].as_str() {
            *template = [text(template), READS, reads].concat().into();
        }
    }
    json!({
        "infrastructure": spec["infrastructure"],
        "controlPlane": spec["controlPlane"],
        "workers": spec["workers"],
        "patches": patches,
        "versions": spec["kubernetesVersions"],
        "variables": inline.collect::<Value>(),
        "discovered": discovered.collect::<Value>(),
    })
}

fn go_templates(patches: &mut Value) -> impl Iterator<Item = &mut Value> {
    fn each(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
        list.and_then(Value::as_array_mut).into_iter().flatten()
    }
    let definitions = each(Some(patches)).flat_map(|it| each(it.get_mut("definitions")));
    let operations = definitions.flat_map(|it| each(it.get_mut("jsonPatches")));
    operations.filter_map(|it| it.pointer_mut("/valueFrom/template"))
}

/// Descriptions are most of a real schema.
fn drop_prose(schema: &mut Value) {
    let Value::Object(keywords) = schema else {
        return;
    };
    keywords.retain(|keyword, _| !matches!(&**keyword, "description" | "example" | "x-metadata"));
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(drop_prose),
            ("items" | "additionalProperties", schema) => drop_prose(schema),
            _ => {}
        }
    }
}

/// The digests that stand in `value`, in order.
pub(super) fn digests(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(fields) => fields.values().flat_map(digests).collect(),
        Value::Array(items) => items.iter().flat_map(digests).collect(),
        Value::String(text) if text.starts_with(DIGEST_PREFIX) => vec![text],
        _ => Vec::new(),
    }
}
