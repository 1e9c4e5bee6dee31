//! The right to read the profiles' kinds. The guard's other rights do not depend on the profiles,
//! and are in `manifests/chart/common/rbac.yaml`.

use serde_json::{Value, json};

use super::webhooks::resources_by_group;
use crate::engine::profile::{KindProfile, Profiles, Role};

pub fn reader_role(profiles: &Profiles) -> Value {
    let kinds = profiles.kinds().iter().map(AsRef::as_ref);
    let (named, all): (Vec<_>, Vec<_>) = kinds.partition(|kind| only_name(kind).is_some());
    let confirmed: Vec<_> = all
        .iter()
        .copied()
        .filter(|kind| is_confirmed(kind))
        .collect();
    let grants = |verbs: &[&str], kinds: &[&KindProfile]| -> Vec<Value> {
        let groups = resources_by_group(kinds).into_iter();
        groups.map(|(group, resources)| json!({"apiGroups": [group], "resources": resources, "verbs": verbs})).collect()
    };
    let by_name = named.iter().map(|kind| {
        json!({
            "apiGroups": [kind.group],
            "resources": [kind.resource],
            "resourceNames": [only_name(kind)],
            "verbs": ["list", "watch"],
        })
    });
    let rules = [
        grants(&["list", "watch"], &all),
        by_name.collect(),
        grants(&["get"], &confirmed),
    ];
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": "upgrade-guard-kinds"},
        "rules": rules.concat(),
    })
}

/// The one object that a kind is watched for. RBAC can hold a list to such a selector.
fn only_name(kind: &KindProfile) -> Option<&str> {
    let name = kind
        .field_selector
        .as_ref()?
        .strip_prefix("metadata.name=")?;
    (!name.contains([',', '='])).then_some(name)
}

/// Whether the guard reads single objects of it afresh before it allows an edit.
fn is_confirmed(kind: &KindProfile) -> bool {
    match kind.role {
        Role::Cluster | Role::ControlPlane | Role::Class | Role::Template => true,
        Role::Pool => kind.scale || !kind.version.asked.is_empty(),
        Role::Evidence | Role::Machine => false,
    }
}
