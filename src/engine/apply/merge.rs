//! Merging a manifest into a live object. `Null` stands for an absent value throughout.

use serde_json::{Map, Value};

use super::owners::{Owners, Writer};

pub struct Merge {
    /// If so, a schema default that a merge drops is put back afterwards.
    pub schema_known: bool,
}

impl Merge {
    /// kubectl's merge for custom resources: mappings by key, lists replaced whole, and a field
    /// removed if the manifest last `applied` had it.
    pub fn client_side(
        &self,
        wanted: &Value,
        live: &Value,
        applied: &Value,
        owners: &Owners,
    ) -> Value {
        let Value::Object(wanted) = wanted else {
            return self.replace(wanted, live, applied, owners);
        };
        let mut merged = fields(live);
        merged.retain(|key, _| wanted.contains_key(key) || applied.get(key).is_none());
        for (key, value) in wanted {
            if !value.is_null() {
                let value = self.client_side(value, &live[key], &applied[key], &owners.field(key));
                merged.insert(key.clone(), value);
            } else if applied.get(key) != Some(&Value::Null) {
                merged.remove(key);
            }
        }
        Value::Object(merged)
    }

    /// The API server's merge: what the applier alone owned, and no longer names, is removed.
    pub fn server_side(&self, wanted: &Value, live: &Value, owners: &Owners) -> Value {
        match (wanted, live) {
            (Value::Object(wanted), Value::Object(live_fields)) if !owners.own_it_whole() => {
                let unnamed = live_fields.iter().filter(|(k, _)| !wanted.contains_key(*k));
                let mut merged: Map<_, _> = unnamed
                    .filter_map(|(k, v)| Some((k.clone(), self.release(v, &owners.field(k))?)))
                    .collect();
                for (key, value) in wanted.iter().filter(|(_, value)| !value.is_null()) {
                    let value = self.server_side(value, &live[key], &owners.field(key));
                    merged.insert(key.clone(), value);
                }
                Value::Object(merged)
            }
            (Value::Array(wanted), Value::Array(live)) if owners.own_entries() => {
                let same = |a: &Value, b: &Value| owners.same_entry(a, b);
                let named = wanted.iter().map(|entry| {
                    let old = live.iter().find(|old| same(old, entry));
                    self.server_side(entry, old.unwrap_or(&Value::Null), &owners.entry(entry))
                });
                let mut merged: Vec<_> = named.collect();
                for (index, old) in live.iter().enumerate() {
                    if !wanted.iter().any(|entry| same(old, entry))
                        && let Some(kept) = self.release(old, &owners.entry(old))
                    {
                        merged.insert(index.min(merged.len()), kept);
                    }
                }
                Value::Array(merged)
            }
            _ => self.replace(wanted, live, &Value::Null, owners),
        }
    }

    /// What is left of a value that a server-side applier does not name.
    fn release(&self, live: &Value, owners: &Owners) -> Option<Value> {
        if !owners.include_applier() {
            return Some(live.clone());
        }
        match (owners.writer(), live) {
            (Writer::Applier, _) => None,
            (_, Value::Object(_)) if !owners.own_it_whole() => {
                Some(self.server_side(&Value::Object(Map::new()), live, owners))
            }
            (_, Value::Array(_)) if owners.own_entries() => {
                Some(self.server_side(&Value::Array(Vec::new()), live, owners))
            }
            _ => Some(live.clone()),
        }
    }

    /// A value that is replaced whole. The defaults in it come straight back, from the schema or
    /// from a platform's webhook, so what looks like one is kept.
    fn replace(&self, wanted: &Value, live: &Value, applied: &Value, owners: &Owners) -> Value {
        match wanted {
            _ if wanted == live => live.clone(),
            Value::Object(wanted) => {
                let mut merged = fields(live);
                merged.retain(|key, _| {
                    let named = wanted.contains_key(key) || applied.get(key).is_some();
                    // With no schema to ask, the benefit of the doubt goes to the manifest.
                    !named && (!self.schema_known || nobody_wrote(applied, &owners.field(key)))
                });
                for (key, value) in wanted {
                    if !value.is_null() || live.get(key) == Some(value) {
                        let value =
                            self.replace(value, &live[key], &applied[key], &owners.field(key));
                        merged.insert(key.clone(), value);
                    }
                }
                Value::Object(merged)
            }
            Value::Array(entries) => {
                let replaced = entries.iter().enumerate().map(|(index, entry)| {
                    let old = counterpart(live, entry, index, entries.len());
                    let applied = counterpart(applied, entry, index, entries.len());
                    self.replace(entry, old, applied, &owners.entry(old))
                });
                let defaulted = items(live).iter().filter(|old| {
                    let unknown_to = |list| named(list, &old["name"]).is_none();
                    old["name"].is_string()
                        && unknown_to(wanted)
                        && unknown_to(applied)
                        && nobody_wrote(applied, &owners.entry(old))
                });
                replaced.chain(defaulted.cloned()).collect()
            }
            scalar => scalar.clone(),
        }
    }
}

/// Whether a value that the last `applied` manifest left out of its parent was filled in by the server.
fn nobody_wrote(applied: &Value, owners: &Owners) -> bool {
    match owners.writer() {
        Writer::Nobody => true,
        Writer::Applier | Writer::Unknown => !applied.is_null(),
        Writer::Other => false,
    }
}

/// The entry of `list` that stands for `entry`: the one of its name, or else the one in its place.
fn counterpart<'a>(list: &'a Value, entry: &Value, index: usize, length: usize) -> &'a Value {
    let found = match &entry["name"] {
        name @ Value::String(_) if list[index]["name"] == *name => list.get(index),
        name @ Value::String(_) => named(list, name),
        // After an insertion or a removal, places no longer match.
        _ => list.get(index).filter(|_| items(list).len() == length),
    };
    found.unwrap_or(&Value::Null)
}

fn named<'a>(list: &'a Value, name: &Value) -> Option<&'a Value> {
    items(list).iter().find(|entry| entry["name"] == *name)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn fields(mapping: &Value) -> Map<String, Value> {
    mapping.as_object().cloned().unwrap_or_default()
}
