//! Defaulting and pruning.

use serde_json::Value;

use super::PRESERVE;

pub fn apply(schema: &Value, value: &mut Value) {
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
