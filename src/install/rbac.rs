//! The right to read the profiles' kinds. The guard's other rights do not depend on the profiles,
//! and are in `manifests/chart/common/rbac.yaml`.

use serde_json::{Value, json};

use super::webhooks::resources_by_group;
use crate::engine::profile::{KindProfile, Profiles};

pub fn reader_role(profiles: &Profiles) -> Value {
    let kinds = profiles.kinds().iter().map(AsRef::as_ref);
    let (named, all): (Vec<_>, Vec<_>) = kinds.partition(|kind| only_name(kind).is_some());
    let by_group = resources_by_group(&all).into_iter().map(|(group, resources)| {
        json!({"apiGroups": [group], "resources": resources, "verbs": ["get", "list", "watch"]})
    });
    let by_name = named.iter().map(|kind| {
        json!({
            "apiGroups": [kind.group],
            "resources": [kind.resource],
            "resourceNames": [only_name(kind)],
            "verbs": ["list", "watch"],
        })
    });
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": "upgrade-guard-kinds"},
        "rules": by_group.chain(by_name).collect::<Value>(),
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
