//! Who wrote a field, according to `metadata.managedFields`.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value, json};

const CLIENT_SIDE_MANAGER: &str = "kubectl-client-side-apply";
/// Cluster API's controllers apply server-side too, but never from a person's manifest.
const CONTROLLER_PREFIX: &str = "capi-";
const FLUX: &str = "kustomize-controller";
const FLUX_PREFIX: &str = "kustomize.toolkit.fluxcd.io/";
/// Helm's names when it patches client-side, as Helm 3 always does.
const HELM: [&str; 2] = ["helm", "helm-controller"];
/// In an outline, stands for a list or a scalar that was named, with contents that are not known.
pub const NAMED: bool = true;

/// The manager that applies this manifest server-side, if there is one: of those that apply, it
/// owns the most of the manifest's spec.
pub fn server_side_applier<'a>(live: &'a Value, manifest: &Value) -> Option<&'a str> {
    let share = |entry: &Value| overlap(&entry["fieldsV1"]["f:spec"], &manifest["spec"]);
    let manager = |entry: &'a Value| entry["manager"].as_str().unwrap_or_default();
    let appliers = entries(live).filter(|entry| {
        entry["operation"] == "Apply" && !manager(entry).starts_with(CONTROLLER_PREFIX)
    });
    let is_synced = live["metadata"]["labels"][format!("{FLUX_PREFIX}name")].is_string();
    if is_synced && entries(live).any(|entry| entry["manager"] == FLUX) {
        return Some(FLUX);
    }
    let applier = appliers.max_by_key(|entry| (share(entry), entry["time"].as_str()))?;
    // One that set a field or two of somebody else's object does not hold its manifest.
    let outweighs = |other: &'a Value| match manager(other) {
        CLIENT_SIDE_MANAGER => share(other) >= share(applier),
        _ => share(other) > 2 * share(applier),
    };
    (share(applier) > 0 && !entries(live).any(outweighs)).then(|| manager(applier))
}

/// Whether `applier` is Flux, and an annotation tells it to leave the stored object as it is.
pub fn is_left_alone(applier: Option<&str>, manifest: &Value) -> bool {
    let settings = [
        ("ssa", "Ignore"),
        ("ssa", "IfNotPresent"),
        ("reconcile", "disabled"),
    ];
    applier == Some(FLUX)
        && settings
            .iter()
            .any(|(key, value)| flux_is_told(manifest, key, value))
}

fn flux_is_told(object: &Value, key: &str, value: &str) -> bool {
    let told = object["metadata"]["annotations"][format!("{FLUX_PREFIX}{key}")].as_str();
    told.is_some_and(|setting| setting.eq_ignore_ascii_case(value))
}

/// The outline of the spec that Helm last applied. Helm removes what its last manifest had and the
/// next lacks. That manifest is in a Secret, but its fields are the ones that Helm owns.
pub fn applied_by_helm(live: &Value) -> Option<Value> {
    fn outline(set: &Value) -> Value {
        let fields = set.as_object().into_iter().flatten();
        let field = |(key, set): (&String, _)| Some((key.strip_prefix("f:")?.into(), outline(set)));
        let fields: Map<_, _> = fields.filter_map(field).collect();
        if fields.is_empty() {
            NAMED.into()
        } else {
            fields.into()
        }
    }
    let is_helm = |entry: &&Value| {
        HELM.iter().any(|name| entry["manager"] == *name) && entry["operation"] == "Update"
    };
    let entry = entries(live)
        .filter(is_helm)
        .max_by_key(|entry| entry["time"].as_str())?;
    Some(json!({"spec": outline(entry["fieldsV1"].get("f:spec")?)}))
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
            // Flux takes over what kubectl wrote, so as to undo it.
            Some(FLUX) if !flux_is_told(live, "ssa", "merge") => {
                let manager = entry["manager"].as_str().unwrap_or_default();
                manager.starts_with("kubectl") || [FLUX, "before-first-apply"].contains(&manager)
            }
            Some(manager) => entry["manager"] == manager && entry["operation"] == "Apply",
            None => entry["manager"] == CLIENT_SIDE_MANAGER,
        };
        let owner = |entry: &'a Value| {
            Some(Owner {
                is_applier: is_applier(entry) && entry.get("subresource").is_none(),
                fields: entry["fieldsV1"]
                    .as_object()
                    .filter(|fields| !fields.is_empty())?,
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

    /// The owners of a list's entries.
    pub fn entries(&self) -> EntryOwners<'a> {
        let selectors = self.sets.iter().flat_map(|owner| {
            owner.fields.iter().filter_map(move |(selector, fields)| {
                // `k:{"name":"a"}` selects an entry by its key fields, `v:"a"` by its value.
                let (tag @ ("k" | "v"), text) = selector.split_once(':')? else {
                    return None;
                };
                let entry: Value = serde_json::from_str(text).ok()?;
                let fields = fields.as_object()?;
                Some((tag == "k", entry, Owner { fields, ..*owner }))
            })
        });
        let selectors: Vec<_> = selectors.collect();
        let keys = selectors.iter().filter(|(is_keyed, ..)| *is_keyed);
        let keys = keys
            .filter_map(|(_, key, _)| key.as_object())
            .flat_map(Map::keys);
        let mut entries = EntryOwners {
            key_fields: keys.cloned().collect(),
            of_all: self.descend(|_| None),
            by_key: HashMap::new(),
        };
        for (_, entry, owner) in &selectors {
            let key = entries.key(entry);
            entries.by_key.entry(key).or_default().push(*owner);
        }
        entries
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

    fn keys(&self) -> impl Iterator<Item = &str> {
        let keys = self.sets.iter().flat_map(|owner| owner.fields.keys());
        keys.map(String::as_str)
    }
}

pub struct EntryOwners<'a> {
    /// Empty where an entry is its own key.
    key_fields: BTreeSet<String>,
    of_all: Owners<'a>,
    by_key: HashMap<String, Vec<Owner<'a>>>,
}

impl<'a> EntryOwners<'a> {
    /// What makes an entry the same one in two versions of the list.
    pub fn key(&self, entry: &Value) -> String {
        match self.key_fields.is_empty() {
            true => entry.to_string(),
            false => Value::from_iter(self.key_fields.iter().map(|field| entry[field].clone()))
                .to_string(),
        }
    }

    pub fn of(&self, entry: &Value) -> Owners<'a> {
        let own = (!self.by_key.is_empty()).then(|| self.by_key.get(&self.key(entry)));
        let sets = self
            .of_all
            .sets
            .iter()
            .chain(own.flatten().into_iter().flatten());
        Owners {
            recorded: self.of_all.recorded,
            sets: sets.copied().collect(),
        }
    }
}
