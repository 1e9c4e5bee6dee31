//! Merging a manifest into a live object. `Null` stands for an absent value throughout.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::owners::{NAMED, Owners, Writer};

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
            let applied = if *applied == NAMED {
                &Value::Null
            } else {
                applied
            };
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
                let owners = owners.entries();
                let stored: HashMap<_, _> = live
                    .iter()
                    .rev()
                    .map(|entry| (owners.key(entry), entry))
                    .collect();
                let wanted_keys: HashSet<_> =
                    wanted.iter().map(|entry| owners.key(entry)).collect();
                let mut named = wanted.iter().map(|entry| {
                    let old = stored.get(&owners.key(entry)).copied();
                    self.server_side(entry, old.unwrap_or(&Value::Null), &owners.of(entry))
                });
                // What others keep in the list stays in its place.
                let mut merged = Vec::new();
                for (index, old) in live.iter().enumerate() {
                    if !wanted_keys.contains(&owners.key(old))
                        && let Some(kept) = self.release(old, &owners.of(old))
                    {
                        merged.extend(named.by_ref().take(index - merged.len()));
                        merged.push(kept);
                    }
                }
                merged.extend(named);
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
                merged.retain(|key, stored| {
                    let named = wanted.contains_key(key) || applied.get(key).is_some();
                    // Without a schema, a field that neither manifest names may be a default,
                    // unless it is a list of objects.
                    let may_be_default = !self.schema_known && !stored[0].is_object();
                    !named && (may_be_default || nobody_wrote(applied, &owners.field(key)))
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
                let owners = owners.entries();
                let [wanted, live, applied_list] = [wanted, live, applied].map(NamedEntries::of);
                let replaced = entries.iter().enumerate().map(|(index, entry)| {
                    let [old, applied] = [&live, &applied_list]
                        .map(|list| list.counterpart(entry, index, entries.len()));
                    self.replace(entry, old, applied, &owners.of(old))
                });
                let defaulted = live.all.iter().filter(|old| {
                    old["name"].as_str().is_some_and(|name| {
                        !wanted.by_name.contains_key(name)
                            && !applied_list.by_name.contains_key(name)
                            && nobody_wrote(applied, &owners.of(old))
                    })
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

struct NamedEntries<'a> {
    all: &'a [Value],
    /// The first of each name.
    by_name: HashMap<&'a str, &'a Value>,
}

impl<'a> NamedEntries<'a> {
    fn of(list: &'a Value) -> Self {
        let all = list.as_array().map_or(&[][..], Vec::as_slice);
        let named = all
            .iter()
            .rev()
            .filter_map(|entry| Some((entry["name"].as_str()?, entry)));
        let by_name = named.collect();
        Self { all, by_name }
    }

    /// The entry that stands for `entry`: the one of its name, or else the one in its place.
    fn counterpart(&self, entry: &Value, index: usize, length: usize) -> &'a Value {
        let in_place = self.all.get(index);
        let found = match entry["name"].as_str() {
            Some(name) if in_place.is_some_and(|entry| entry["name"] == name) => in_place,
            Some(name) => self.by_name.get(name).copied(),
            // After an insertion or a removal, places no longer match.
            None => in_place.filter(|_| self.all.len() == length),
        };
        found.unwrap_or(&Value::Null)
    }
}

fn fields(mapping: &Value) -> Map<String, Value> {
    mapping.as_object().cloned().unwrap_or_default()
}
