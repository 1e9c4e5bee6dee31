//! The stored form of the slots that an allowed edit has taken. The pace rules say when it lapses.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// An object's group, kind, namespace and name.
pub type StoredId = [String; 4];

/// Replicas share these as JSON, so this is a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reservation {
    /// The edited object.
    pub object: StoredId,
    /// The version that the edit asks for, by which its write is recognised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The clusters, by the name of each policy that limits them.
    pub clusters: BTreeMap<String, BTreeSet<String>>,
    /// When it lapses if the edit is not known to be stored.
    pub until: Timestamp,
    #[serde(default)]
    pub made: Timestamp,
    /// When it lapses in any case.
    #[serde(default)]
    pub expires: Timestamp,
    /// The object's generation once the edit is stored. An edit of metadata alone makes none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generation: Option<u32>,
    /// For such an edit, the resource version that it replaces.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<u64>,
    /// For each cluster with a topology, a member that the edit will rewrite, and the generation
    /// that it had. The edit has two controllers to pass before it shows there.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub members: BTreeMap<String, (StoredId, u32)>,
}
