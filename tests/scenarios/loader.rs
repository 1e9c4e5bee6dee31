//! Reads the scenarios in this folder, for the engine's tests and for those on a real API server.
//!
//! A file is a list of cases. A case starts from the files named in `state`, each of which holds
//! `objects` to add and `given` changes to make, then makes its own `given` changes, then one
//! request: `edit`, `scale`, `delete` or `create`. A change is `Kind/name: {dotted.path: value}`,
//! where a map is merged and `null` removes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// The moment at which a scenario plays, unless it gives its own.
pub const NOW: &str = "2026-03-02T12:00:00Z";

pub type Changes = BTreeMap<String, Option<BTreeMap<String, Value>>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Scenario {
    pub name: String,
    state: Vec<String>,
    #[serde(default)]
    given: Changes,
    /// A GuardPolicy's spec.
    policy: Option<Value>,
    /// For one that depends on the time of day, and so cannot be moved to the present.
    pub now: Option<jiff::Timestamp>,
    /// A user name, `flux`, or `NAMESPACE:NAME` of a ServiceAccount. Without it, a person.
    #[serde(rename = "as")]
    user: Option<String>,
    #[serde(default)]
    pub dry_run: bool,
    #[serde(default)]
    edit: Changes,
    #[serde(default)]
    scale: BTreeMap<String, u32>,
    delete: Option<String>,
    /// A copy of this object named `new`, with these changes.
    #[serde(default)]
    create: Changes,
    pub verdict: String,
    /// Exactly the rules that find something.
    #[serde(default)]
    pub rules: Vec<String>,
    /// What it does to machines: `EFFECT MACHINES NAME: CAUSES (DOUBT)` for each pool.
    pub plan: Option<Vec<String>>,
}

pub enum Request {
    Create(Value),
    Update { old: Value, new: Value },
    Scale { parent: Value, replicas: u32 },
    Delete(Value),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StateFile {
    #[serde(default)]
    objects: Vec<Value>,
    #[serde(default)]
    given: Changes,
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scenarios")
}

pub fn read<T: DeserializeOwned>(path: &Path) -> T {
    let text =
        std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let value: Value =
        serde_saphyr::from_str(&text).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_path_to_error::deserialize(value)
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The scenarios, by the name of their file.
pub fn all() -> BTreeMap<String, Vec<Scenario>> {
    let paths = std::fs::read_dir(folder())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files = paths.filter(|path| path.extension().is_some_and(|ending| ending == "yaml"));
    files
        .map(|path| {
            (
                path.file_stem().unwrap().to_string_lossy().into(),
                read(&path),
            )
        })
        .collect()
}

/// The objects that these state files give.
pub fn state<S: AsRef<str>>(names: &[S]) -> Vec<Value> {
    let mut objects = Vec::new();
    for name in names {
        let file: StateFile = read(&folder().join(format!("states/{}.yaml", name.as_ref())));
        objects.extend(file.objects);
        apply(&mut objects, &file.given);
    }
    objects
}

pub fn position(objects: &[Value], target: &str) -> usize {
    let (kind, name) = target.split_once('/').expect("Kind/name");
    let found = objects
        .iter()
        .position(|object| object["kind"] == kind && object["metadata"]["name"] == name);
    found.unwrap_or_else(|| panic!("the state has no {target}"))
}

pub fn apply(objects: &mut Vec<Value>, changes: &Changes) {
    for (target, fields) in changes {
        let at = position(objects, target);
        match fields {
            Some(fields) => fields
                .iter()
                .for_each(|(path, value)| set(&mut objects[at], path, value)),
            None => drop(objects.remove(at)),
        }
    }
}

pub fn set(object: &mut Value, path: &str, value: &Value) {
    let (step, rest) = path
        .split_once('.')
        .map_or((path, None), |(step, rest)| (step, Some(rest)));
    match (step.parse::<usize>().ok().zip(object.as_array_mut()), rest) {
        (Some((index, list)), Some(rest)) => set(&mut list[index], rest, value),
        (Some((index, list)), None) if value.is_null() => drop(list.remove(index)),
        (Some((index, list)), None) if index == list.len() => list.push(value.clone()),
        (Some((index, list)), None) => json_patch::merge(&mut list[index], value),
        (None, Some(rest)) => set(&mut object[step], rest, value),
        (None, None) => json_patch::merge(object, &json!({step: value})),
    }
}

impl Scenario {
    pub fn objects(&self) -> Vec<Value> {
        let mut objects = state(&self.state);
        apply(&mut objects, &self.given);
        objects
    }

    pub fn policy(&self) -> Option<Value> {
        let spec = self.policy.as_ref()?;
        Some(
            json!({"apiVersion": "upgrade-guard.dev/v1alpha1", "kind": "GuardPolicy", "metadata": {"name": "scenario"}, "spec": spec}),
        )
    }

    pub fn user(&self) -> String {
        match self.user.as_deref() {
            None => "operator".into(),
            Some("flux") => "system:serviceaccount:flux-system:kustomize-controller".into(),
            Some(account) if account.contains(':') && !account.starts_with("system:") => {
                format!("system:serviceaccount:{account}")
            }
            Some(user) => user.into(),
        }
    }

    pub fn request(&self) -> Request {
        let objects = self.objects();
        let stored = |target: &str| objects[position(&objects, target)].clone();
        let changed = |changes: &Changes| {
            let mut one = vec![stored(changes.keys().next().unwrap())];
            apply(&mut one, changes);
            one.remove(0)
        };
        let requests = self.edit.len()
            + self.scale.len()
            + self.create.len()
            + usize::from(self.delete.is_some());
        assert_eq!(requests, 1, "{}: a scenario makes one request", self.name);
        if let Some(target) = self.edit.keys().next() {
            Request::Update {
                old: stored(target),
                new: changed(&self.edit),
            }
        } else if let Some((target, replicas)) = self.scale.first_key_value() {
            Request::Scale {
                parent: stored(target),
                replicas: *replicas,
            }
        } else if let Some(target) = &self.delete {
            Request::Delete(stored(target))
        } else {
            let mut new = changed(&self.create);
            json_patch::merge(
                &mut new,
                &json!({"metadata": {"name": "new", "creationTimestamp": null}, "status": null}),
            );
            Request::Create(new)
        }
    }
}
