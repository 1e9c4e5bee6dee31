//! The objects that an OpenShift cluster has although Git does not hold them.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};

use super::text;
use crate::engine::model::GroupKind;

const OPENSHIFT_ROLE: &str = "machineconfiguration.openshift.io/role";
/// With a pool's name after it, the label by which configs select that pool.
const OPENSHIFT_POOL: &str = "pools.operator.machineconfiguration.openshift.io/";

/// OpenShift's pool for the nodes of a role.
fn default_pool(role: &str) -> Value {
    // A custom pool takes the workers' configs too.
    let roles = if role == "master" {
        vec![role]
    } else {
        vec![role, "worker"]
    };
    let mut labels = json!({format!("{OPENSHIFT_POOL}{role}"): ""});
    if matches!(role, "master" | "worker") {
        labels["machineconfiguration.openshift.io/mco-built-in"] = "".into();
    }
    json!({
        "apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": "MachineConfigPool",
        "metadata": {"name": role, "labels": labels},
        "spec": {"machineConfigSelector": {"matchExpressions": [{"key": OPENSHIFT_ROLE, "operator": "In", "values": roles}]}},
    })
}

/// Git often holds only a field or two of the pools that OpenShift makes.
pub(super) fn over_default_pool(manifest: &Value) -> Value {
    let mut pool = default_pool(text(&manifest["metadata"]["name"]));
    if manifest["spec"].get("machineConfigSelector").is_some() {
        pool["spec"].take();
    }
    json_patch::merge(&mut pool, manifest);
    pool
}

/// What an OpenShift cluster has, whether or not Git holds it: its version, and the pools that take
/// up its configs. `base` has the guarded manifests of the earlier revision, and `later` the commit's.
pub fn openshift_objects<'v>(
    base: &[&'v Value],
    later: impl Iterator<Item = &'v Value>,
) -> Vec<Value> {
    let is_config = |object: &&Value| {
        let group = GroupKind::group_of(text(&object["apiVersion"]));
        matches!(
            group.strip_suffix(".openshift.io"),
            Some("config" | "machineconfiguration" | "operator")
        )
    };
    let identity = |object: &Value| (object["kind"].clone(), object["metadata"]["name"].clone());
    let mut known: HashSet<_> = base
        .iter()
        .copied()
        .filter(is_config)
        .map(identity)
        .collect();
    let (mut implied, mut roles, mut other_labels) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for object in base.iter().copied().chain(later).filter(is_config) {
        roles.extend(["master", "worker"]);
        roles.extend(object["metadata"]["labels"][OPENSHIFT_ROLE].as_str());
        let selected = object["spec"]["machineConfigPoolSelector"]["matchLabels"].as_object();
        for (label, value) in selected.into_iter().flatten() {
            match label.strip_prefix(OPENSHIFT_POOL) {
                Some(role) => drop(roles.insert(role)),
                None => drop(other_labels.insert((label.as_str(), text(value)))),
            }
        }
        match (text(&object["kind"]), text(&object["metadata"]["name"])) {
            // A version that comes into Git may be an upgrade.
            ("ClusterVersion", _) if known.insert(identity(object)) => {
                let mut earlier = object.clone();
                json_patch::merge(&mut earlier, &json!({"spec": {"desiredUpdate": null}}));
                implied.push(earlier);
            }
            ("MachineConfigPool", "master" | "worker") if known.insert(identity(object)) => {
                implied.push(object.clone())
            }
            ("MachineConfigPool", _) => drop(known.insert(identity(object))),
            _ => {}
        }
    }
    let pools = roles.into_iter().map(default_pool);
    implied.extend(pools.filter(|pool| !known.contains(&identity(pool))));
    // Somebody has put such a label on a pool by hand.
    for (label, value) in other_labels {
        let pools = base
            .iter()
            .copied()
            .chain(&implied)
            .filter(|object| object["kind"] == "MachineConfigPool");
        if !pools
            .map(over_default_pool)
            .any(|pool| pool["metadata"]["labels"][label] == value)
        {
            let mut pool = default_pool(&format!("labelled {label}={value}"));
            pool["metadata"]["labels"][label] = value.into();
            pool["spec"]["machineConfigSelector"].take();
            implied.push(pool);
        }
    }
    implied
}
