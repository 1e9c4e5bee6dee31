//! What a schema says of a value: its defaults, whether it fits, and which changes are forbidden.

mod check;
mod defaults;
mod formats;
mod pattern;
mod rule;
mod transition;
mod transitions;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value, json};

use crate::engine::model::budget::Budget;
use crate::engine::model::json::text;
pub use check::{Checker, Misfit};
pub use defaults::fill_in;
pub use pattern::{BadPattern, Pattern, Patterns};
#[cfg(test)]
pub use transition::Transition;
pub use transitions::{BrokenTransition, Transitions};

const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
const RULES: &str = "x-kubernetes-validations";
const LIST_TYPE: &str = "x-kubernetes-list-type";
const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
pub const DEFINITION: &str = "CustomResourceDefinition";
/// A snapshot has this and a digest in place of a secret.
pub const DIGEST_PREFIX: &str = "redacted:";

/// A kind in one API version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ApiType {
    pub api_version: String,
    pub kind: String,
}

impl ApiType {
    pub fn of(object: &Value) -> Self {
        Self {
            api_version: text(&object["apiVersion"]).to_owned(),
            kind: text(&object["kind"]).to_owned(),
        }
    }

    fn new(group: &Value, version: &Value, kind: &Value) -> Self {
        Self {
            api_version: format!("{}/{}", text(group), text(version)),
            kind: text(kind).to_owned(),
        }
    }
}

/// The schema of one [`ApiType`], less that of its status.
pub struct Schema {
    root: Value,
    transitions: OnceLock<Option<Transitions>>,
}

impl Schema {
    /// The schemas in `object`, if it is a CustomResourceDefinition.
    pub fn in_definition(object: &Value) -> impl Iterator<Item = (ApiType, Self)> {
        let spec = &object["spec"];
        let versions = spec["versions"].as_array();
        let versions = versions.filter(|_| object["kind"] == DEFINITION);
        versions.into_iter().flatten().filter_map(|version| {
            let of = ApiType::new(&spec["group"], &version["name"], &spec["names"]["kind"]);
            Some((of, Self::new(&version["schema"]["openAPIV3Schema"])?))
        })
    }

    /// From one of the schemas in the API server's OpenAPI documents.
    pub fn in_openapi(schema: &Value) -> Option<(ApiType, Self)> {
        let names = schema["x-kubernetes-group-version-kind"].get(0)?;
        let of = ApiType::new(&names["group"], &names["version"], &names["kind"]);
        Some((of, Self::new(schema)?))
    }

    fn new(schema: &Value) -> Option<Self> {
        let spec = schema["properties"].get("spec")?;
        Some(Self {
            root: json!({RULES: schema[RULES], PRESERVE: true, "properties": {"spec": spec}}),
            transitions: OnceLock::new(),
        })
    }

    /// Prunes unknown fields and fills in defaults, as the API server does.
    pub fn apply(&self, object: &mut Value) {
        defaults::prune(&self.root, object);
        // Past the budget lies an object that the API server would not store.
        let _ = fill_in(&self.root, object, &Budget::for_review());
    }

    pub fn root(&self) -> &Value {
        &self.root
    }

    /// How many of these field names lead to the outermost value whose parts must fit each other,
    /// such as a list with unique keys.
    pub fn interdependent_depth<'n>(
        &self,
        names: impl IntoIterator<Item = &'n str>,
    ) -> Option<usize> {
        let schemas = names.into_iter().scan(&self.root, |schema, name| {
            *schema = schema_of(schema, name);
            Some(*schema)
        });
        let relates = |schema: &Value| {
            let keywords = [RULES, LIST_KEYS, "oneOf", "not"];
            keywords.iter().any(|keyword| !schema[keyword].is_null()) || schema[LIST_TYPE] == "set"
        };
        [&self.root].into_iter().chain(schemas).position(relates)
    }

    pub fn transitions(&self) -> Option<&Transitions> {
        let read = || Transitions::read(&self.root);
        self.transitions.get_or_init(read).as_ref()
    }

    pub fn into_transitions(self) -> Option<Transitions> {
        Transitions::read(&self.root)
    }

    /// All of it but its prose, if a topology can generate its kind.
    fn whole_if_generated(&self, of: &ApiType) -> Option<Value> {
        let endings = ["Template", "ControlPlane", "Cluster"];
        let is_generated = StoredSchemas::covers(&of.api_version)
            && endings.iter().any(|ending| of.kind.ends_with(ending));
        let mut root = is_generated.then(|| self.root.clone())?;
        drop_prose(&mut root);
        Some(root)
    }

    /// A small definition. Unless topologies generate its kind, it has only the defaults and
    /// transition rules, and prunes nothing.
    pub fn to_definition(&self, of: &ApiType) -> Option<Value> {
        let (group, version) = of.api_version.split_once('/')?;
        let kept = self
            .whole_if_generated(of)
            .or_else(|| essentials(&self.root, false));
        let mut root = kept.unwrap_or_else(|| json!({PRESERVE: true}));
        if root["properties"]["spec"].is_null() {
            root["properties"] = json!({"spec": {PRESERVE: true}});
        }
        Some(json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": DEFINITION,
            "metadata": {"name": format!("{}.{version}.{group}", of.kind.to_ascii_lowercase())},
            "spec": {
                "group": group,
                "names": {"kind": of.kind},
                "versions": [{"name": version, "schema": {"openAPIV3Schema": root}}],
            },
        }))
    }
}

/// The schemas of the kinds that a topology generates. They are kept as JSON text without prose,
/// which takes a fraction of the room that values do.
#[derive(Clone, Debug, Default)]
pub struct StoredSchemas(BTreeMap<ApiType, Arc<str>>);

impl StoredSchemas {
    /// Keeps the schema if a topology can generate its kind.
    pub fn offer(&mut self, of: &ApiType, schema: &Schema) {
        if let Some(root) = schema.whole_if_generated(of) {
            self.0.insert(of.clone(), root.to_string().into());
        }
    }

    /// Whether Cluster API's providers have their kinds in this API version.
    pub fn covers(api_version: &str) -> bool {
        api_version.contains(".cluster.x-k8s.io/")
    }

    pub fn retain(&mut self, keep: impl Fn(&ApiType) -> bool) {
        self.0.retain(|of, _| keep(of));
    }

    pub fn get(&self, of: &ApiType) -> Option<Schema> {
        Some(Schema {
            root: serde_json::from_str(self.0.get(of)?).ok()?,
            transitions: OnceLock::new(),
        })
    }
}

/// Descriptions are most of a real schema.
pub fn drop_prose(schema: &mut Value) {
    each_schema(schema, &|keywords| {
        keywords
            .retain(|keyword, _| !matches!(&**keyword, "description" | "example" | "x-metadata"));
    });
}

/// Visits `schema` and the schemas of all that lies within its value.
pub fn each_schema(schema: &mut Value, visit: &impl Fn(&mut Map<String, Value>)) {
    let Value::Object(keywords) = schema else {
        return;
    };
    visit(keywords);
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(fields)) => {
                fields.values_mut().for_each(|own| each_schema(own, visit))
            }
            ("items" | "additionalProperties", own) => each_schema(own, visit),
            _ => {}
        }
    }
}

fn schema_of<'s>(object: &'s Value, field: &str) -> &'s Value {
    object["properties"]
        .get(field)
        .unwrap_or(&object["additionalProperties"])
}

/// Whether an object may have only the fields that `schema` names.
fn is_closed(schema: &Value) -> bool {
    schema["properties"].is_object()
        && schema[PRESERVE] != true
        && schema["x-kubernetes-embedded-resource"] != true
}

pub fn is_digest(value: &Value) -> bool {
    text(value).starts_with(DIGEST_PREFIX)
}

pub fn has_digest(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().any(has_digest),
        Value::Array(entries) => entries.iter().any(has_digest),
        _ => is_digest(value),
    }
}

fn essentials(schema: &Value, under_rule: bool) -> Option<Value> {
    let rules = schema[RULES].as_array().into_iter().flatten();
    let rules = rules.filter(|entry| text(&entry["rule"]).contains("oldSelf"));
    let rules: Vec<_> = rules.cloned().collect();
    let under_rule = under_rule || !rules.is_empty();
    let mut kept = Map::from_iter((!rules.is_empty()).then(|| (RULES.to_owned(), rules.into())));
    for (keyword, value) in schema.as_object()? {
        let value = match (keyword.as_str(), value) {
            ("default", _) => Some(value.clone()),
            ("items" | "additionalProperties", _) => essentials(value, under_rule),
            ("properties", Value::Object(properties)) => {
                let reduce =
                    |(key, own): (&String, _)| Some((key.clone(), essentials(own, under_rule)?));
                let properties: Map<_, _> = properties.iter().filter_map(reduce).collect();
                (!properties.is_empty()).then_some(Value::Object(properties))
            }
            _ => None,
        };
        kept.extend(value.map(|value| (keyword.clone(), value)));
    }
    if under_rule || kept.contains_key("items") {
        let shapes = Transitions::SHAPES.into_iter();
        kept.extend(
            shapes.filter_map(|keyword| Some((keyword.to_owned(), schema.get(keyword)?.clone()))),
        );
    }
    if kept.contains_key("properties") {
        kept.insert(PRESERVE.to_owned(), true.into());
    }
    (!kept.is_empty()).then_some(Value::Object(kept))
}
