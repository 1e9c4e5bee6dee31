//! What applying a manifest would store, worked out without writing to a cluster.
//!
//! The manifest is merged the way the object was last applied: by kubectl's three-way merge,
//! by Helm's patch, or server-side, by field ownership. Then the schema, if known, prunes and fills in defaults.

mod commit;
mod convert;
mod merge;
mod owners;
#[cfg(test)]
mod tests;

use serde_json::{Value, json};

use crate::engine::schema::Schema;
use crate::engine::topology::TopologyInput;
pub use commit::with_difference;
pub use convert::{align, converted, round_trip};
use merge::Merge;
use owners::Owners;

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Metadata that the API server sets, whatever a manifest says.
const SERVER_METADATA: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// The object that would be stored if `manifest` were applied over `live`.
///
/// Both must be in one API version, and the manifest must have `metadata`. Naming a
/// `field_manager` makes it a server-side apply by that manager.
pub fn stored(
    manifest: &Value,
    live: Option<&Value>,
    schema: Option<&Schema>,
    field_manager: Option<&str>,
) -> Value {
    let manifest = writable(manifest);
    let live = live.unwrap_or(&Value::Null);
    let applier = field_manager.or_else(|| owners::server_side_applier(live, &manifest));
    if !live.is_null() && owners::is_left_alone(applier, &manifest) {
        return live.clone();
    }
    let owners = Owners::of(live, applier);
    let merge = Merge {
        schema_known: schema.is_some() || TopologyInput::has_only_class_defaults(&manifest),
    };
    let mut stored = if applier.is_some() {
        merge.server_side(&manifest, live, &owners)
    } else {
        // Helm owns the schema's defaults too, so only the schema can tell what would come back.
        let by_helm = || schema.and_then(|_| owners::applied_by_helm(live));
        let applied = last_applied(live).map(|applied| writable(&applied));
        let applied = applied.or_else(by_helm).unwrap_or_default();
        let mut stored = merge.client_side(&manifest, live, &applied, &owners);
        if let Some(metadata) = stored["metadata"].as_object_mut()
            && let Value::Object(annotations) = metadata.entry("annotations").or_insert(json!({}))
        {
            annotations.insert(LAST_APPLIED.to_owned(), manifest.to_string().into());
        }
        stored
    };
    admit(&mut stored, live, schema);
    stored
}

/// The object that would be stored if only what `manifest` changes from `base` were applied.
pub fn committed(manifest: &Value, base: &Value, live: &Value, schema: Option<&Schema>) -> Value {
    let [manifest, base] = [manifest, base].map(writable);
    if owners::is_left_alone(owners::server_side_applier(live, &manifest), &manifest) {
        return live.clone();
    }
    let mut stored = with_difference(live, &base, &manifest);
    admit(&mut stored, live, schema);
    stored
}

/// What the API server does to an object that it stores in place of `live`.
fn admit(stored: &mut Value, live: &Value, schema: Option<&Schema>) {
    if let Some(schema) = schema {
        schema.apply(stored);
    }
    if stored["spec"] != live["spec"] && stored["metadata"].is_object() {
        let generation = live["metadata"]["generation"].as_u64().unwrap_or(0);
        stored["metadata"]["generation"] = generation.saturating_add(1).into();
    }
}

/// The manifest that kubectl recorded at the object's last client-side apply.
pub fn last_applied(object: &Value) -> Option<Value> {
    let text = object["metadata"]["annotations"][LAST_APPLIED].as_str()?;
    serde_json::from_str(text).ok().filter(Value::is_object)
}

/// The part of a manifest that an apply can write. Saved `kubectl get` output has more.
pub fn writable(manifest: &Value) -> Value {
    let mut manifest = manifest.clone();
    if let Some(fields) = manifest.as_object_mut() {
        fields.remove("status");
    }
    if let Some(Value::Object(metadata)) = manifest.get_mut("metadata") {
        metadata.retain(|key, _| !SERVER_METADATA.contains(&key.as_str()));
        // kubectl always sends annotations, so dropping the last one spares other writers'.
        let annotations = metadata.entry("annotations").or_insert(Value::Null);
        match annotations.as_object_mut() {
            Some(annotations) => drop(annotations.remove(LAST_APPLIED)),
            None => *annotations = json!({}),
        }
    }
    manifest
}
