//! From a parser's documents and list entries to Kubernetes objects.

use std::sync::Arc;

use anyhow::Result;
use serde_json::{Map, Value};

use super::text::FileText;
use super::{Emit, Object, Origin, Parsed, Visit};
use crate::engine::model::text::shorten;

/// Visits the objects that `parse` finds in `file`, and returns its lists without their items.
pub fn each(
    file: &Arc<FileText>,
    parse: impl FnOnce(Emit) -> Result<()>,
    visit: Visit,
) -> Result<Vec<Value>> {
    let mut lists = Vec::new();
    // The items of a typed list take their kind from it, and it may come after them.
    let mut kindless = Vec::new();
    parse(&mut |parsed| match parsed {
        Parsed::Item(offset, value) if value.get("kind").is_none() => {
            kindless.push((offset, value));
            Ok(())
        }
        Parsed::Item(offset, value) => unfold(file, offset, value, visit),
        Parsed::Document(offset, mut document) => {
            for (offset, item) in kindless.drain(..) {
                unfold(file, offset, typed_by(&document, item), visit)?;
            }
            if !document.is_array() && !unfold_list(file, offset, &mut document, visit)? {
                return unfold(file, offset, document, visit);
            }
            lists.push(document);
            Ok(())
        }
    })?;
    Ok(lists)
}

/// Visits an object, or each object in a list.
fn unfold(file: &Arc<FileText>, offset: usize, mut value: Value, visit: Visit) -> Result<()> {
    if unfold_list(file, offset, &mut value, visit)? {
        return Ok(());
    }
    if let Some(cause) = fault(&value) {
        return Err(file.error(offset, cause));
    }
    let file = Arc::clone(file);
    let origin = Origin { file, offset };
    visit(Object { value, origin })
}

/// Says whether `list` was one.
fn unfold_list(
    file: &Arc<FileText>,
    offset: usize,
    list: &mut Value,
    visit: Visit,
) -> Result<bool> {
    let Some(items) = list.as_object_mut().and_then(take_items) else {
        return Ok(false);
    };
    for item in items {
        unfold(file, offset, typed_by(list, item), visit)?;
    }
    Ok(true)
}

/// Why `value` is no object that could be stored in a cluster.
fn fault(value: &Value) -> Option<String> {
    if !value.is_object() {
        let hint = match value.as_str() {
            Some(text) if text.contains(":\u{a0}") => {
                ": a colon here is followed by a no-break space"
            }
            Some(text) if text.starts_with("//") => ": JSON has no comments",
            _ => "",
        };
        return Some(format!("expected an object with apiVersion and kind{hint}"));
    }
    if value["kind"] == "Status" && value["status"] == "Failure" {
        let message = value["message"].as_str().or(value["reason"].as_str());
        return Some(saved_error(message.unwrap_or("it gives no reason")));
    }
    let text = |key| value[key].as_str().unwrap_or_default();
    if text("kind").starts_with("ENC[") {
        return Some(super::ENCRYPTED.to_owned());
    }
    let missing = ["apiVersion", "kind"]
        .into_iter()
        .find(|key| text(key).is_empty());
    missing.map(|key| format!("this object has no {key}"))
}

pub fn saved_error(message: &str) -> String {
    let message = shorten(message, 300);
    format!("this is an error that was saved in place of objects: {message}")
}

fn take_items(fields: &mut Map<String, Value>) -> Option<Vec<Value>> {
    let kind = fields.get("kind").and_then(Value::as_str);
    let named_list = kind.is_some_and(|kind| kind.ends_with("List"));
    match fields.get_mut("items")? {
        Value::Array(items) => Some(std::mem::take(items)),
        Value::Null if named_list => Some(Vec::new()),
        _ => None,
    }
}

/// Gives an item of a `MachineList` the kind `Machine`, if it has none.
fn typed_by(list: &Value, mut item: Value) -> Value {
    let kind = list["kind"].as_str().and_then(|k| k.strip_suffix("List"));
    if let (Some(kind), Some(fields)) = (kind.filter(|k| !k.is_empty()), item.as_object_mut()) {
        fields.entry("kind").or_insert_with(|| kind.into());
        let version = || list["apiVersion"].clone();
        fields.entry("apiVersion").or_insert_with(version);
    }
    item
}
