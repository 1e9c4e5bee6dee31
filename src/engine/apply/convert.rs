//! Comparing an object across two API versions, with no API server to convert it.

use std::sync::LazyLock;

use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::engine::model::{GroupKind, yaml};
use crate::engine::profile::Paths;

/// `v1beta2.yaml`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Table {
    groups_ending_in: String,
    entries: Vec<Moves>,
}

#[derive(Deserialize)]
struct Moves {
    kinds: Vec<String>,
    within: Paths,
    moves: Vec<(String, Option<String>)>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let table = yaml::value(include_str!("v1beta2.yaml")).unwrap_or_default();
    serde_json::from_value(table).expect("the tests read the table")
});

/// `object` with its spec as `api_version` spells it. `None` unless both versions are known.
pub fn converted(object: &Value, api_version: &str) -> Option<Value> {
    let own = object["apiVersion"].as_str()?;
    let upgrades = match [own, api_version].map(GroupKind::version_of) {
        ["v1beta1", "v1beta2"] => true,
        ["v1beta2", "v1beta1"] => false,
        _ => return None,
    };
    let applies = |entry: &&Moves| entry.kinds.iter().any(|kind| object["kind"] == **kind);
    let mut entries: Vec<_> = TABLE.entries.iter().filter(applies).collect();
    if entries.is_empty() || !GroupKind::group_of(own).ends_with(&TABLE.groups_ending_in) {
        return None;
    }
    if !upgrades {
        entries.reverse();
    }
    let mut object = object.clone();
    object["apiVersion"] = api_version.into();
    for Moves { within, moves, .. } in entries {
        let places = within.locate(&object).into_iter();
        for pointer in places.map(|(place, _)| place.pointer()).collect::<Vec<_>>() {
            let mapping = object.pointer_mut(&pointer)?;
            if upgrades {
                for (old, new) in moves {
                    relocate(mapping, old, new.as_deref());
                }
            } else {
                for (old, new) in moves.iter().rev() {
                    new.iter().for_each(|new| relocate(mapping, new, Some(old)));
                }
            }
        }
    }
    Some(object)
}

/// A `v1beta1` manifest as it comes back from being stored in `v1beta2`. Any other stays as it is.
pub fn round_trip(manifest: &Value) -> Option<Value> {
    let own = manifest["apiVersion"].as_str()?;
    let newer = format!("{}/v1beta2", GroupKind::group_of(own));
    converted(&converted(manifest, &newer)?, own)
}

fn relocate(mapping: &mut Value, from: &str, to: Option<&str>) {
    let Some((value, to)) = take(mapping, from).zip(to) else {
        return;
    };
    let mut place = mapping;
    for key in to.split('.') {
        if !place.is_object() {
            *place = json!({});
        }
        place = &mut place[key];
    }
    let value = respelled(&value, from, to).unwrap_or(value);
    match (place, value) {
        (Value::Object(present), Value::Object(moved)) => present.extend(moved),
        (place, value) => *place = value,
    }
}

/// Also removes the mappings that held nothing else.
fn take(mapping: &mut Value, path: &str) -> Option<Value> {
    let fields = mapping.as_object_mut()?;
    let Some((key, rest)) = path.split_once('.') else {
        return fields.remove(path);
    };
    let taken = take(fields.get_mut(key)?, rest)?;
    if fields[key] == json!({}) {
        fields.remove(key);
    }
    Some(taken)
}

/// `None` for a value that keeps its form.
fn respelled(value: &Value, from: &str, to: &str) -> Option<Value> {
    Some(match value {
        Value::Object(arguments) if to.ends_with("xtraArgs") => {
            let entry = |(name, value)| json!({"name": name, "value": value});
            arguments.iter().map(entry).collect()
        }
        Value::Array(entries) if to.ends_with("xtraArgs") => {
            let argument =
                |entry: &Value| Some((entry["name"].as_str()?.to_owned(), entry["value"].clone()));
            Value::Object(entries.iter().map(argument).collect::<Option<_>>()?)
        }
        Value::String(text) if to.ends_with("Seconds") => {
            text.parse::<SignedDuration>().ok()?.as_secs().into()
        }
        Value::Number(seconds) if from.ends_with("Seconds") && !to.ends_with("Seconds") => {
            format!("{seconds}s").into()
        }
        Value::String(api_version) if to == "apiGroup" => GroupKind::group_of(api_version).into(),
        // Controllers rewrite a reference's version, so any will do.
        Value::String(group) if from == "apiGroup" => format!("{group}/v1beta1").into(),
        _ => return None,
    })
}

/// Where no conversion is known: gives `object` the API version of `other`, and the fields of the
/// spec that `other` has alone or in another form, since those may only have been renamed.
/// `drops_own` also removes the fields that `object` has alone. Returns the fields' paths.
pub fn align(object: &mut Value, other: &Value, drops_own: bool) -> Vec<String> {
    fn walk(own: &mut Value, other: &Value, path: &str, drops_own: bool, found: &mut Vec<String>) {
        match (own, other) {
            (Value::Object(own), Value::Object(others)) => {
                let mut keys: Vec<_> = own.keys().chain(others.keys()).cloned().collect();
                keys.sort_unstable();
                keys.dedup();
                for key in keys {
                    let path = format!("{path}.{key}");
                    let own = own.entry(&key).or_insert(Value::Null);
                    walk(own, &other[&key], &path, drops_own, found);
                }
                own.retain(|_, value| !value.is_null());
            }
            (Value::Array(own), Value::Array(others)) => {
                for (index, (own, other)) in own.iter_mut().zip(others).enumerate() {
                    walk(own, other, &format!("{path}[{index}]"), drops_own, found);
                }
            }
            (_, Value::Null) if !drops_own => {}
            (own, other) if std::mem::discriminant(own) != std::mem::discriminant(other) => {
                own.clone_from(other);
                found.push(path.to_owned());
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    object["apiVersion"] = other["apiVersion"].clone();
    walk(
        &mut object["spec"],
        &other["spec"],
        "spec",
        drops_own,
        &mut found,
    );
    found
}
