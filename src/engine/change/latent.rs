//! The fields that are no rollout by their path, but become one where a class's patch reads them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::diff::Difference;
use super::{FieldChange, Meaning};
use crate::engine::profile::{FieldPath, KindProfile, Role, Step};
use crate::engine::topology::TopologyInput;

/// `fields` are all that differ in the spec.
pub fn latent(
    kind: &KindProfile,
    fields: &[FieldChange],
    old: &Value,
    new: &Value,
) -> Vec<FieldChange> {
    let of_cluster = kind.role == Role::Cluster;
    let mut found: Vec<_> = fields
        .iter()
        .filter(|it| !it.rolls() && !it.immutable)
        .cloned()
        .collect();
    if of_cluster {
        let metadata = ["labels", "annotations"]
            .into_iter()
            .flat_map(|map| entries(map, old, new));
        found.extend(metadata.map(|difference| FieldChange::new(kind, difference, old, new)));
        found.retain(|field| TopologyInput::is_builtin(&field.path));
    }
    found
        .iter_mut()
        .for_each(|field| field.meaning = Meaning::Rollout);
    found
}

fn entries<'v>(
    map: &'static str,
    old: &'v Value,
    new: &'v Value,
) -> impl Iterator<Item = Difference> {
    let [old, new] = [old, new].map(|object| &object["metadata"][map]);
    let keys: BTreeSet<_> = [old, new]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(|it| it.keys())
        .collect();
    keys.into_iter()
        .filter(|key| old[key] != new[key])
        .map(move |key| Difference {
            path: FieldPath(
                ["metadata", map, key]
                    .map(|name| Step::Field(name.into()))
                    .into(),
            ),
            old: old.get(key).cloned(),
            new: new.get(key).cloned(),
        })
}
