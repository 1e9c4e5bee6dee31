//! Applying only what a commit changes in a manifest. `Null` stands for an absent value.

use std::collections::HashMap;

use serde_json::Value;

/// `live`, with what differs between `base` and `wanted` set or removed. What the two manifests
/// agree on stays as it is stored, even where that differs from both.
pub fn with_difference(live: &Value, base: &Value, wanted: &Value) -> Value {
    match (live, wanted) {
        _ if base == wanted => live.clone(),
        _ if base == live => wanted.clone(),
        (Value::Object(stored), Value::Object(named)) => {
            let mut merged = stored.clone();
            let earlier = base.as_object().into_iter().flatten();
            for (key, _) in named
                .iter()
                .chain(earlier.filter(|(key, _)| !named.contains_key(*key)))
            {
                match with_difference(&live[key], &base[key], &wanted[key]) {
                    Value::Null => merged.remove(key),
                    value => merged.insert(key.clone(), value),
                };
            }
            Value::Object(merged)
        }
        (Value::Array(stored), Value::Array(entries)) => {
            let earlier = base.as_array().map_or(&[][..], Vec::as_slice);
            match [stored, earlier, entries].map(by_name) {
                [Some(stored_by), Some(earlier), Some(named)] => {
                    let find = |all: &HashMap<&str, &Value>, entry: &Value| {
                        all.get(name(entry))
                            .map_or(Value::Null, |&found| found.clone())
                    };
                    let merged = entries.iter().map(|entry| {
                        with_difference(&find(&stored_by, entry), &find(&earlier, entry), entry)
                    });
                    // A webhook or a controller has added these.
                    let others = stored.iter().filter(|entry| {
                        !named.contains_key(name(entry)) && !earlier.contains_key(name(entry))
                    });
                    let merged = merged.filter(|entry| !entry.is_null());
                    merged.chain(others.cloned()).collect()
                }
                _ if stored.len() == entries.len() => (entries.iter().enumerate())
                    .map(|(at, entry)| with_difference(&live[at], &base[at], entry))
                    .collect(),
                _ => wanted.clone(),
            }
        }
        _ => wanted.clone(),
    }
}

fn name(entry: &Value) -> &str {
    entry["name"].as_str().unwrap_or_default()
}

/// `None` unless each entry has a name of its own.
fn by_name(list: &[Value]) -> Option<HashMap<&str, &Value>> {
    let named: HashMap<_, _> = list.iter().map(|entry| (name(entry), entry)).collect();
    (named.len() == list.len() && !named.contains_key("")).then_some(named)
}
