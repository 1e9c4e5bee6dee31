//! The keys of a written kind, as the published JSON Schema describes them.

use std::sync::LazyLock;

use serde_json::Value;

const SCHEMA: &str = include_str!("../../../profiles/schema.json");

/// One key of a written kind, at any depth.
pub struct WrittenKey<'v> {
    /// Such as `immutable[0].when`.
    pub place: String,
    pub value: &'v Value,
    schema: &'static Value,
}

/// What the paths or sources under a key are for.
#[derive(Clone, Copy, PartialEq)]
pub enum PathUse {
    /// They read values from the whole object.
    Values,
    /// They read whether something holds of the whole object.
    Condition,
    /// They point to parts of the whole object.
    Places,
    /// They name fields whose edits mean something.
    Edits,
    /// They start at a list's entry.
    Entry,
}

impl<'v> WrittenKey<'v> {
    pub fn all_in(kind: &'v Value) -> Vec<Self> {
        let mut found = Vec::new();
        collect(definition("kind"), kind, "", &mut found);
        found
    }

    /// `None` for a key that holds neither paths nor a source.
    pub fn usage(&self) -> Option<PathUse> {
        Some(match reference(self.schema)? {
            "source" => PathUse::Values,
            "paths" => PathUse::Places,
            "condition" => PathUse::Condition,
            "fields" => PathUse::Edits,
            "entrySource" => PathUse::Entry,
            _ => return None,
        })
    }

    /// The roles that read it, unless all do.
    pub fn roles(&self) -> Option<&'static [Value]> {
        self.schema["x-roles"].as_array().map(Vec::as_slice)
    }

    /// Its paths and expressions, each with its place.
    pub fn alternatives(&self) -> Vec<(String, &'v Value)> {
        match self.value {
            Value::Array(entries) => {
                let placed = |(index, entry)| (format!("{}[{index}]", self.place), entry);
                entries.iter().enumerate().map(placed).collect()
            }
            one => vec![(self.place.clone(), one)],
        }
    }
}

fn collect<'v>(
    schema: &'static Value,
    value: &'v Value,
    place: &str,
    found: &mut Vec<WrittenKey<'v>>,
) {
    let mut add = |schema: &'static Value, value: &'v Value, place: String| {
        let key = WrittenKey {
            place: place.clone(),
            value,
            schema,
        };
        let is_leaf = key.usage().is_some();
        found.push(key);
        if !is_leaf {
            collect(
                reference(schema).map_or(schema, definition),
                value,
                &place,
                found,
            );
        }
    };
    match value {
        Value::Object(keys) => {
            for (name, value) in keys.iter().filter(|(_, value)| !value.is_null()) {
                let schema = schema["properties"]
                    .get(name)
                    .unwrap_or(&schema["additionalProperties"]);
                let dot = if place.is_empty() { "" } else { "." };
                add(schema, value, format!("{place}{dot}{name}"));
            }
        }
        Value::Array(entries) => {
            for (index, entry) in entries.iter().enumerate() {
                add(&schema["items"], entry, format!("{place}[{index}]"));
            }
        }
        _ => {}
    }
}

fn reference(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix("#/$defs/")
}

fn definition(name: &str) -> &'static Value {
    static PARSED: LazyLock<Value> =
        LazyLock::new(|| serde_json::from_str(SCHEMA).expect("the schema is JSON"));
    &PARSED["$defs"][name]
}
