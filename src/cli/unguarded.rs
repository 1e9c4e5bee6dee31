//! Kinds that look like pools and have no profile, so that nobody takes silence for safety.

use std::collections::BTreeSet;

use serde_json::Value;

use super::terminal;
use crate::client::ApiClient;
use crate::engine::model::GroupKind;
use crate::engine::model::text::printable;
use crate::engine::profile::Profiles;
use crate::engine::schema::DEFINITION;

/// In lower case. Gardener's Shoot holds its pools.
const POOL_ENDINGS: [&str; 11] = [
    "nodepool",
    "nodegroup",
    "machinepool",
    "machineset",
    "machinedeployment",
    "agentpool",
    "workerpool",
    "instancegroup",
    "instancepool",
    "controlplane",
    "shoot",
];

#[derive(Default)]
pub struct PoolLikeKinds(BTreeSet<GroupKind>);

impl PoolLikeKinds {
    /// Notes the kind of an object in saved state, or the kind that it defines.
    pub fn offer(&mut self, object: &Value) {
        let spec = &object["spec"];
        let (group, kind) = match object["kind"].as_str() {
            Some(DEFINITION) => (spec["group"].as_str(), spec["names"]["kind"].as_str()),
            kind => (object["apiVersion"].as_str().map(GroupKind::group_of), kind),
        };
        if let Some((group, kind)) = group.zip(kind) {
            self.add(GroupKind::new(group, kind));
        }
    }

    pub async fn discover(&mut self, cluster: &ApiClient) {
        match cluster.all_kinds().await {
            Ok(kinds) => kinds.into_iter().for_each(|kind| self.add(kind)),
            Err(error) => terminal::warn(format_args!("cannot look for unguarded kinds: {error}")),
        }
    }

    fn add(&mut self, kind: GroupKind) {
        let name = kind.kind.to_ascii_lowercase();
        if POOL_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
            self.0.insert(kind);
        }
    }

    /// Each as `Kind.group`.
    pub fn unguarded(&self, profiles: &Profiles) -> Vec<String> {
        let unknown = self
            .0
            .iter()
            .filter(|kind| profiles.kind(&kind.group, &kind.kind).is_none());
        unknown
            .map(|kind| printable(&format!("{}.{}", kind.kind, kind.group)).to_string())
            .collect()
    }
}
