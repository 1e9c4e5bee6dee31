//! Whether a kind's status can be read apart from the rest of its object.

use serde_json::Value;

use super::Role;

/// The keys that `Observed` is read by.
const OBSERVED: [&str; 17] = [
    "/version/running",
    "/version/hosted",
    "/version/automatic",
    "/version/counts",
    "/version/releases",
    "/replicas/current",
    "/replicas/done",
    "/signals/started",
    "/signals/upgrading",
    "/signals/rolling",
    "/signals/failure",
    "/signals/trouble",
    "/signals/obstacles",
    "/signals/since",
    "/signals/unready",
    "/signals/finished",
    "/signals/idle",
];

/// Whether those keys read only the status, and no other key does. It goes by the words that a path
/// or an expression would need, so a word in a hint may give a needless no, but nothing a wrong yes.
pub fn stands_apart(role: Role, mut written: Value) -> bool {
    // A Cluster's status also says whether its topology fails.
    if !matches!(role, Role::Pool | Role::ControlPlane) {
        return false;
    }
    let mentions = |keys: &Value, words: &[&str]| {
        let has_word = |text: &str| words.iter().any(|word| text.contains(word));
        has_word(&keys.to_string()) || texts(keys).into_iter().any(may_start_anywhere)
    };
    let observed = OBSERVED.map(|key| written.pointer_mut(key).map(Value::take));
    let observed = observed.into_iter().flatten().collect();
    !mentions(&written, &["status"])
        && !mentions(&observed, &["spec", "metadata", "kind", "apiVersion"])
}

/// Braces can put a path's first name together, and `**` and `["s*"]` need none.
fn may_start_anywhere(path: &str) -> bool {
    let rest = path.trim_start_matches(char::is_alphabetic);
    path.starts_with("**") || path.starts_with("[\"") || rest.starts_with('{')
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(keys) => keys.values().flat_map(texts).collect(),
        Value::Array(entries) => entries.iter().flat_map(texts).collect(),
        _ => Vec::from_iter(value.as_str()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::profile::Profiles;

    #[test]
    fn the_commonest_kinds_of_cluster_api_need_no_status_in_a_review() {
        for (group, kind) in [
            ("cluster.x-k8s.io", "MachineDeployment"),
            ("controlplane.cluster.x-k8s.io", "KubeadmControlPlane"),
        ] {
            let profile = Profiles::built_in().kind(group, kind).unwrap();
            assert!(profile.status_stands_apart, "{kind}");
        }
    }

    #[test]
    fn one_key_that_reads_across_is_enough_to_say_no() {
        let pool = json!({"version": {"asked": "spec.version", "running": "status.{a,b}"}});
        assert!(stands_apart(Role::Pool, pool.clone()));
        assert!(!stands_apart(Role::Cluster, pool.clone()));
        for across in [
            json!({"signals": {"paused": "status.paused"}}),
            json!({"signals": {"paused": "**.paused"}}),
            json!({"signals": {"paused": "[\"s*\"].paused"}}),
            json!({"signals": {"paused": "s{pec,tatus}.paused"}}),
            json!({"signals": {"rolling": {"cel": "spec.a != status.a"}}}),
            json!({"signals": {"rolling": "metadata.annotations.a"}}),
            json!({"immutable": [{"always": "spec.a", "observed": {"spec": "status"}}]}),
        ] {
            let mut written = pool.clone();
            json_patch::merge(&mut written, &across);
            assert!(!stands_apart(Role::Pool, written), "{across}");
        }
    }
}
