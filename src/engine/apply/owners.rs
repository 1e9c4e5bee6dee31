//! Who wrote a field, according to `metadata.managedFields`.

use serde_json::{Map, Value};

const CLIENT_SIDE_MANAGER: &str = "kubectl-client-side-apply";
/// Cluster API's controllers apply server-side too, but never from a person's manifest.
const CONTROLLER_PREFIX: &str = "capi-";

/// The manager that applies this manifest server-side, if there is one: of those that apply, it
/// owns the most of the manifest's spec.
pub fn server_side_applier<'a>(live: &'a Value, manifest: &Value) -> Option<&'a str> {
    let share = |entry: &Value| overlap(&entry["fieldsV1"]["f:spec"], &manifest["spec"]);
    let manager = |entry: &'a Value| entry["manager"].as_str().unwrap_or_default();
    let appliers = entries(live)
        .filter(|it| it["operation"] == "Apply" && !manager(it).starts_with(CONTROLLER_PREFIX));
    let applier = appliers.max_by_key(|entry| (share(entry), entry["time"].as_str()))?;
    // One that set a field or two of somebody else's object does not hold its manifest.
    let outweighs = |other: &'a Value| match manager(other) {
        CLIENT_SIDE_MANAGER => share(other) >= share(applier),
        _ => share(other) > 2 * share(applier),
    };
    (share(applier) > 0 && !entries(live).any(outweighs)).then(|| manager(applier))
}

fn entries(live: &Value) -> impl Iterator<Item = &Value> {
    let entries = live["metadata"]["managedFields"].as_array();
    entries.into_iter().flatten()
}

fn overlap(set: &Value, manifest: &Value) -> usize {
    let field = |(key, value): (&String, &Value)| {
        let owned = set.get(format!("f:{key}"));
        owned.map_or(0, |set| 1 + overlap(set, value))
    };
    manifest.as_object().into_iter().flatten().map(field).sum()
}

pub enum Writer {
    /// The object has no `managedFields`, as in plain `kubectl get` output.
    Unknown,
    Nobody,
    /// Only the manager that is applying now.
    Applier,
    Other,
}

/// The managers that own one value or a part of it, each with its set of fields from there down.
pub struct Owners<'a> {
    recorded: bool,
    sets: Vec<Owner<'a>>,
}

#[derive(Clone, Copy)]
struct Owner<'a> {
    is_applier: bool,
    fields: &'a Map<String, Value>,
}

impl<'a> Owners<'a> {
    pub fn of(live: &'a Value, server_side_applier: Option<&str>) -> Self {
        let is_applier = |entry: &Value| match server_side_applier {
            // At its first server-side apply, kubectl takes over its client-side fields.
            Some("kubectl") if entry["manager"] == CLIENT_SIDE_MANAGER => true,
            Some(manager) => entry["manager"] == manager && entry["operation"] == "Apply",
            None => entry["manager"] == CLIENT_SIDE_MANAGER,
        };
        let owner = |entry: &'a Value| {
            Some(Owner {
                is_applier: is_applier(entry) && entry.get("subresource").is_none(),
                fields: entry["fieldsV1"].as_object().filter(|it| !it.is_empty())?,
            })
        };
        let sets: Vec<_> = entries(live).filter_map(owner).collect();
        let recorded = !sets.is_empty();
        Self { recorded, sets }
    }

    pub fn field(&self, name: &str) -> Self {
        let key = format!("f:{name}");
        self.descend(|fields| fields.get(&key))
    }

    pub fn entry(&self, entry: &Value) -> Self {
        self.descend(|fields| {
            let mut sets = fields.iter();
            sets.find_map(|(key, set)| selects(key, entry).then_some(set))
        })
    }

    /// A set with nothing below it covers all that is there.
    fn descend(&self, child: impl Fn(&'a Map<String, Value>) -> Option<&'a Value>) -> Self {
        let below = |owner: &Owner<'a>| {
            if owner.fields.is_empty() {
                return Some(*owner);
            }
            let fields = child(owner.fields)?.as_object()?;
            Some(Owner { fields, ..*owner })
        };
        Self {
            recorded: self.recorded,
            sets: self.sets.iter().filter_map(below).collect(),
        }
    }

    pub fn writer(&self) -> Writer {
        match self.sets.as_slice() {
            [] if self.recorded => Writer::Nobody,
            [] => Writer::Unknown,
            sets if sets.iter().all(|owner| owner.is_applier) => Writer::Applier,
            _ => Writer::Other,
        }
    }

    pub fn include_applier(&self) -> bool {
        self.sets.iter().any(|owner| owner.is_applier)
    }

    /// Whether the value is atomic: owned, and by nobody in part.
    pub fn own_it_whole(&self) -> bool {
        !self.sets.is_empty() && self.keys().next().is_none()
    }

    /// Whether this is a list whose entries are merged one by one.
    pub fn own_entries(&self) -> bool {
        self.keys().any(|key| key.starts_with(['k', 'v']))
    }

    /// Whether two entries of such a list have the same key.
    pub fn same_entry(&self, a: &Value, b: &Value) -> bool {
        match self.keys().find_map(key_fields) {
            Some(key) => key.keys().all(|field| a[field] == b[field]),
            None => a == b,
        }
    }

    fn keys(&self) -> impl Iterator<Item = &str> {
        let keys = self.sets.iter().flat_map(|owner| owner.fields.keys());
        keys.map(String::as_str)
    }
}

/// `k:{"name":"a"}` selects an entry by its key fields, `v:"a"` by its value.
fn selects(key: &str, entry: &Value) -> bool {
    match key.strip_prefix("v:") {
        Some(value) => serde_json::from_str::<Value>(value).is_ok_and(|value| value == *entry),
        None => key_fields(key).is_some_and(|key| key.iter().all(|(k, v)| entry[k] == *v)),
    }
}

fn key_fields(key: &str) -> Option<Map<String, Value>> {
    serde_json::from_str(key.strip_prefix("k:")?).ok()
}
