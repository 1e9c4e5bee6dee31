//! A custom resource's schema, as far as it changes what is stored: defaults and pruning.

use serde_json::{Map, Value, json};

const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";

/// The schema of one kind's `spec`, in one API version.
#[derive(Clone)]
pub struct Schema(Value);

impl Schema {
    /// From a CustomResourceDefinition.
    pub fn in_definition(definition: &Value, version: &str) -> Option<Self> {
        let mut versions = definition["spec"]["versions"].as_array()?.iter();
        let version = versions.find(|it| it["name"] == version)?;
        Self::of_object(&version["schema"]["openAPIV3Schema"])
    }

    /// From the OpenAPI document of one group version, which any account may read.
    pub fn in_openapi(document: &Value, kind: &str) -> Option<Self> {
        let mut schemas = document["components"]["schemas"].as_object()?.values();
        Self::of_object(
            schemas.find(|it| it["x-kubernetes-group-version-kind"][0]["kind"] == kind)?,
        )
    }

    fn of_object(schema: &Value) -> Option<Self> {
        schema["properties"].get("spec").cloned().map(Self)
    }

    pub fn apply(&self, object: &mut Value) {
        if let Some(spec) = object.get_mut("spec") {
            apply(&self.0, spec);
        }
    }

    /// A schema for a whole object that has these defaults and says nothing else.
    pub fn defaults_only(&self) -> Value {
        let spec = defaults_only(&self.0).unwrap_or_else(|| json!({PRESERVE: true}));
        json!({PRESERVE: true, "properties": {"spec": spec}})
    }
}

fn apply(schema: &Value, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| apply(&schema["items"], it)),
        Value::Object(fields) => {
            let (properties, others) = (&schema["properties"], &schema["additionalProperties"]);
            let open = schema[PRESERVE] == true || schema["x-kubernetes-embedded-resource"] == true;
            if properties.is_object() && others.is_null() && !open {
                fields.retain(|key, _| properties.get(key).is_some());
            }
            for (key, property) in properties.as_object().into_iter().flatten() {
                if let Some(default) = property.get("default") {
                    fields.entry(key).or_insert_with(|| default.clone());
                }
            }
            for (key, field) in fields {
                apply(properties.get(key).unwrap_or(others), field);
            }
        }
        _ => {}
    }
}

fn defaults_only(schema: &Value) -> Option<Value> {
    let schema = schema.as_object()?;
    let mut kept = Map::new();
    for (keyword, value) in schema {
        let value = match (keyword.as_str(), value) {
            ("default", _) => Some(value.clone()),
            ("items" | "additionalProperties", _) => defaults_only(value),
            ("properties", Value::Object(properties)) => {
                let reduce = |(key, it): (&String, _)| Some((key.clone(), defaults_only(it)?));
                let properties: Map<_, _> = properties.iter().filter_map(reduce).collect();
                (!properties.is_empty()).then_some(Value::Object(properties))
            }
            _ => None,
        };
        kept.extend(value.map(|value| (keyword.clone(), value)));
    }
    if kept.contains_key("properties") {
        kept.insert(PRESERVE.to_owned(), true.into());
    }
    (!kept.is_empty()).then_some(Value::Object(kept))
}
