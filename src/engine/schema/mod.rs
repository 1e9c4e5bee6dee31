//! What a CRD says about what is stored: defaults, pruning, and the changes that it forbids.

mod defaults;
mod transition;
mod transitions;

use std::sync::OnceLock;

use serde_json::{Map, Value, json};

#[cfg(test)]
pub use transition::Transition;
pub use transitions::{BrokenTransition, Transitions};

const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
const RULES: &str = "x-kubernetes-validations";
pub const DEFINITION: &str = "CustomResourceDefinition";

/// A kind in one API version.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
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
        defaults::apply(&self.root, object);
    }

    pub fn transitions(&self) -> Option<&Transitions> {
        let read = || Transitions::read(&self.root);
        self.transitions.get_or_init(read).as_ref()
    }

    pub fn into_transitions(self) -> Option<Transitions> {
        Transitions::read(&self.root)
    }

    /// A small definition with only the defaults and transition rules, which prunes nothing.
    pub fn to_definition(&self, of: &ApiType) -> Option<Value> {
        let (group, version) = of.api_version.split_once('/')?;
        let mut root = essentials(&self.root, false).unwrap_or_else(|| json!({PRESERVE: true}));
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
                    |(key, it): (&String, _)| Some((key.clone(), essentials(it, under_rule)?));
                let properties: Map<_, _> = properties.iter().filter_map(reduce).collect();
                (!properties.is_empty()).then_some(Value::Object(properties))
            }
            _ => None,
        };
        kept.extend(value.map(|value| (keyword.clone(), value)));
    }
    if under_rule || kept.contains_key("items") {
        let shapes = Transitions::SHAPES.into_iter();
        kept.extend(shapes.filter_map(|it| Some((it.to_owned(), schema.get(it)?.clone()))));
    }
    if kept.contains_key("properties") {
        kept.insert(PRESERVE.to_owned(), true.into());
    }
    (!kept.is_empty()).then_some(Value::Object(kept))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
