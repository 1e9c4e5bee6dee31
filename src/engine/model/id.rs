//! What names an object.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use smol_str::SmolStr;

/// A kind with its API group: `NodePool` alone names two unrelated things.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GroupKind {
    pub group: SmolStr,
    pub kind: SmolStr,
}

impl GroupKind {
    pub fn new(group: &str, kind: &str) -> Self {
        Self {
            group: group.into(),
            kind: kind.into(),
        }
    }

    /// The group of an `apiVersion`, which is empty for `v1`.
    pub fn group_of(api_version: &str) -> &str {
        api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// The rest of an `apiVersion`.
    pub fn version_of(api_version: &str) -> &str {
        api_version.rsplit('/').next().unwrap_or_default()
    }
}

/// An object's identity. It is shared, since most are held by many links.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(Arc<Identity>);

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Identity {
    /// Empty for a cluster-scoped object.
    pub namespace: SmolStr,
    pub name: SmolStr,
    pub kind: GroupKind,
}

impl ObjectId {
    pub fn new(kind: GroupKind, namespace: &str, name: &str) -> Self {
        Self(Arc::new(Identity {
            namespace: namespace.into(),
            name: name.into(),
            kind,
        }))
    }
}

impl Deref for ObjectId {
    type Target = Identity;

    fn deref(&self) -> &Identity {
        &self.0
    }
}

/// As messages name it: `NodePool clusters/workers-1`.
impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{} {}", self.kind.kind, self.name),
            namespace => write!(f, "{} {namespace}/{}", self.kind.kind, self.name),
        }
    }
}
