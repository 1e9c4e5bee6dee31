//! Defaulting and pruning, for an object and for a topology's variable alike.

use serde_json::Value;

use super::{is_closed, schema_of};
use crate::engine::model::budget::{Budget, MAP_BYTES, OverBudget};

/// Fills in the defaults within `value`. A default can hold lists whose entries have defaults in
/// turn, so a short schema can ask for any amount.
pub fn fill_in(schema: &Value, value: &mut Value, budget: &Budget) -> Result<(), OverBudget> {
    budget.work(4)?;
    match value {
        _ if schema.is_null() => Ok(()),
        Value::Array(entries) => entries
            .iter_mut()
            .try_for_each(|entry| fill_in(&schema["items"], entry, budget)),
        Value::Object(fields) => {
            for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                budget.work(2 + name.len() / 16)?;
                if let Some(default) = property.get("default")
                    && fields
                        .get(name)
                        .is_none_or(|given| given.is_null() && property["nullable"] != true)
                {
                    budget.hold(MAP_BYTES + name.len())?;
                    fields.insert(name.clone(), budget.copy(default)?);
                }
            }
            fields
                .iter_mut()
                .try_for_each(|(name, field)| fill_in(schema_of(schema, name), field, budget))
        }
        _ => Ok(()),
    }
}

/// Drops the fields that `schema` does not know.
pub fn prune(schema: &Value, value: &mut Value) {
    match value {
        Value::Array(entries) => entries
            .iter_mut()
            .for_each(|entry| prune(&schema["items"], entry)),
        Value::Object(fields) => fields.retain(|name, field| {
            let own = schema_of(schema, name);
            prune(own, field);
            !own.is_null() || !is_closed(schema)
        }),
        _ => {}
    }
}
