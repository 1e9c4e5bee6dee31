//! The part of an object from which a topology is computed, or which a topology has generated.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::class::{Class, TemplateRef};
use super::cluster::{OWNED_LABEL, SEQUENCE_ANNOTATIONS};
use super::template::{Program, READS};
use super::{Paid, items, text};
use crate::engine::model::budget::{Budget, OverBudget, footprint};
use crate::engine::profile::{FieldPath, Role, Step};
use crate::engine::schema::{ApiType, drop_prose, each_schema};

/// Cluster API hides the first two from patches, and runs no patch while the third is there.
const UNSEEN_ANNOTATIONS: [&str; 3] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "cluster.x-k8s.io/conversion-data",
    "cluster.x-k8s.io/paused",
];

const NOTED_READS: &str = "upgrade-guard.dev/reads";

/// It is kept as JSON text, which takes a fraction of the room that values do.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TopologyInput(Arc<Stored>);

#[derive(PartialEq, Eq, Hash)]
struct Stored {
    json: Box<str>,
    /// What its values take once they are parsed.
    bytes: usize,
}

type Parts<'v> = Vec<(&'static str, Cow<'v, Value>)>;

impl TopologyInput {
    /// `None` for an object that has no part in a topology.
    pub fn read(role: Role, object: &Value) -> Option<Self> {
        let spec = &object["spec"];
        let whole = || {
            ["apiVersion", "spec"]
                .map(|key| (key, Cow::Borrowed(&object[key])))
                .into()
        };
        let parts: Parts = match role {
            Role::Cluster if spec["topology"].is_object() => cluster(object),
            Role::Class => class(object),
            Role::Template if spec["template"].is_object() => whole(),
            Role::ControlPlane if object["metadata"]["labels"].get(OWNED_LABEL).is_some() => {
                whole()
            }
            _ => return None,
        };
        Some(Self(Arc::new(Stored {
            bytes: parts.iter().map(|(_, part)| footprint(part)).sum(),
            json: serde_json::to_string(&BTreeMap::from_iter(parts))
                .ok()?
                .into(),
        })))
    }

    /// Whether it is too large for a cache to keep many of.
    pub fn is_large(&self) -> bool {
        self.0.json.len() > 64 << 10
    }

    /// Whether a class has claimed this template, which its controller does with all that it names.
    pub fn is_claimed(template: &Value) -> bool {
        let owners = items(&template["metadata"]["ownerReferences"]);
        owners.iter().any(|owner| owner["kind"] == "ClusterClass")
    }

    /// Whether it is a class or a Cluster made from one. Within their lists these have no defaults but
    /// those of the class's variables, which rendering fills in.
    pub fn has_only_class_defaults(object: &Value) -> bool {
        object["kind"] == "ClusterClass" || object["spec"]["topology"].is_object()
    }

    /// The kinds that Cluster API makes of a class's templates.
    pub fn generated_types(class: &Value) -> Vec<ApiType> {
        let class = Class::read(
            "",
            &class["spec"],
            &Default::default(),
            &Budget::for_review(),
        );
        class
            .iter()
            .flat_map(Class::templates)
            .map(TemplateRef::generated_type)
            .collect()
    }

    /// Notes in a snapshot's class which variables each hidden template reads, so that an edit of
    /// the others can still be told to do nothing.
    pub fn note_reads(class: &Value, redacted: &mut Value) {
        let mut plain = class["spec"]["patches"].clone();
        let mut hidden = redacted["spec"]["patches"].clone();
        let pairs = go_templates(&mut plain).zip(go_templates(&mut hidden));
        let noted: Map<_, _> = pairs
            .filter(|(plain, hidden)| plain != hidden)
            .filter_map(|(plain, hidden)| {
                let program = Program::parse(text(plain), &Budget::for_review()).ok()?;
                let reads = program
                    .reads()
                    .iter()
                    .map(|path| format!(" .{}", path.join(".")));
                Some((text(hidden).to_owned(), reads.collect::<String>().into()))
            })
            .collect();
        if !noted.is_empty() {
            redacted["metadata"]["annotations"][NOTED_READS] =
                Value::from(noted).to_string().into();
        }
    }

    /// Whether a patch can read this field of a Cluster, through the `builtin` variable.
    pub fn is_builtin(field: &FieldPath) -> bool {
        let names = || {
            field.0.iter().filter_map(|step| match step {
                Step::Field(name) => Some(name.as_str()),
                Step::Entry { .. } => None,
            })
        };
        names().any(|name| matches!(name, "metadata" | "replicas" | "clusterNetwork"))
            && !names()
                .any(|key| UNSEEN_ANNOTATIONS.contains(&key) || SEQUENCE_ANNOTATIONS.contains(&key))
    }

    pub(super) fn parse(&self, budget: &Budget) -> Result<Paid, OverBudget> {
        let memory = budget.share();
        memory.work(self.0.json.len() / 2)?;
        memory.hold(self.0.bytes)?;
        let value = serde_json::from_str(&self.0.json).unwrap_or_default();
        Ok(Paid {
            value,
            _memory: memory,
        })
    }

    /// Tells it from all others that are alive, at no cost.
    pub(super) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl std::fmt::Debug for TopologyInput {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "TopologyInput({} bytes)", self.0.json.len())
    }
}

fn cluster(object: &Value) -> Parts<'_> {
    let (metadata, spec) = (&object["metadata"], &object["spec"]);
    let annotations = metadata["annotations"].as_object().into_iter().flatten();
    let annotations = annotations.filter(|(key, _)| !UNSEEN_ANNOTATIONS.contains(&key.as_str()));
    let annotations: Map<_, _> = annotations
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    // Cluster API's own webhook adds the `v`.
    let version = format!(
        "v{}",
        text(&spec["topology"]["version"]).trim_start_matches('v')
    );
    let is_failing = items(&object["status"]["conditions"])
        .iter()
        .any(|condition| {
            condition["type"] == "TopologyReconciled"
                && text(&condition["reason"]).ends_with("ReconcileFailed")
        });
    let topology = [
        "controlPlane",
        "workers",
        "variables",
        "class",
        "classNamespace",
        "classRef",
    ];
    let mut parts: Parts = topology
        .map(|key| (key, Cow::Borrowed(&spec["topology"][key])))
        .into();
    parts.retain(|(_, part)| !part.is_null());
    parts.extend([
        ("uid", Cow::Borrowed(&metadata["uid"])),
        ("labels", Cow::Borrowed(&metadata["labels"])),
        ("network", Cow::Borrowed(&spec["clusterNetwork"])),
        ("annotations", Cow::Owned(annotations.into())),
        ("version", Cow::Owned(version.into())),
    ]);
    parts.extend(is_failing.then(|| ("failing", Cow::Owned(true.into()))));
    parts
}

fn class(object: &Value) -> Parts<'_> {
    let definition = |name: &Value, from: &Value, definition: &Value| {
        let mut variable = json!({"name": name, "from": from, "required": definition["required"]});
        variable["schema"] = definition["schema"]["openAPIV3Schema"].clone();
        drop_prose(&mut variable["schema"]);
        // Cluster API refuses any field in an object whose schema names none.
        each_schema(&mut variable["schema"], &|keywords| {
            if keywords.get("type").is_some_and(|name| name == "object") {
                keywords.entry("properties").or_insert_with(|| json!({}));
            }
        });
        variable
    };
    let spec = &object["spec"];
    let inline = items(&spec["variables"]).iter();
    let inline = inline.map(|variable| definition(&variable["name"], &"inline".into(), variable));
    let discovered = items(&object["status"]["variables"])
        .iter()
        .flat_map(|variable| {
            let definitions = items(&variable["definitions"]).iter();
            let external = definitions.filter(|own| own["from"] != "inline");
            external.map(move |own| definition(&variable["name"], &own["from"], own))
        });
    let mut patches = spec["patches"].clone();
    let noted: Value = serde_json::from_str(text(&object["metadata"]["annotations"][NOTED_READS]))
        .unwrap_or_default();
    for template in go_templates(&mut patches) {
        if let Some(reads) = noted[text(template)].as_str() {
            *template = [text(template), READS, reads].concat().into();
        }
    }
    for patch in each(Some(&mut patches)).filter_map(Value::as_object_mut) {
        patch.remove("description");
    }
    let given = [
        "infrastructure",
        "controlPlane",
        "workers",
        "kubernetesVersions",
    ];
    let mut parts: Parts = given.map(|key| (key, Cow::Borrowed(&spec[key]))).into();
    parts.extend([
        ("apiVersion", Cow::Borrowed(&object["apiVersion"])),
        ("patches", Cow::Owned(patches)),
        ("variables", Cow::Owned(inline.chain(discovered).collect())),
    ]);
    parts
}

fn each(list: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    list.and_then(Value::as_array_mut).into_iter().flatten()
}

fn go_templates(patches: &mut Value) -> impl Iterator<Item = &mut Value> {
    let definitions = each(Some(patches)).flat_map(|patch| each(patch.get_mut("definitions")));
    let operations = definitions.flat_map(|definition| each(definition.get_mut("jsonPatches")));
    operations.filter_map(|operation| operation.pointer_mut("/valueFrom/template"))
}
