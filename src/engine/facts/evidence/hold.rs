//! A hold: a Lease that declares an upgrade which runs outside Kubernetes.
//!
//! This file is the stored format, read and written. A scope has exactly one Lease name, so the
//! API server decides between two holders, and the holds on an object can be read without a list.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use smol_str::SmolStr;

use super::time;
use crate::engine::model::{GroupKind, ObjectId};

const LABEL: &str = "upgrade-guard.dev/hold";
const FORMAT: &str = "v1";
const TARGET: &str = "upgrade-guard.dev/target";
const REASON: &str = "upgrade-guard.dev/reason";
const NAME: &str = "upgrade-guard-hold";
const LONGEST_NAME: usize = 253;

#[derive(Clone, Debug, PartialEq)]
pub struct Hold {
    pub scope: Scope,
    pub holder: String,
    pub reason: String,
    pub since: Timestamp,
    pub until: Timestamp,
    /// The Lease's uid, which tells one hold on a scope from the next.
    pub uid: SmolStr,
}

/// What a hold covers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Everything,
    Namespace(SmolStr),
    /// A pool, or a cluster with all that belongs to it.
    Object(ObjectId),
}

impl Scope {
    /// Everything in `namespace`.
    pub fn all_in(namespace: &str) -> Self {
        match namespace {
            "" | Hold::CLUSTER_WIDE => Self::Everything,
            _ => Self::Namespace(namespace.into()),
        }
    }

    /// The scopes that cover `object`, which belongs to `cluster`.
    pub fn over(object: &ObjectId, cluster: Option<&ObjectId>) -> Vec<Self> {
        let mut scopes = vec![Self::Everything, Self::all_in(&object.namespace)];
        scopes.extend(cluster.cloned().map(Self::Object));
        scopes.push(Self::Object(object.clone()));
        scopes.dedup();
        scopes
    }

    /// The Lease that holds this scope, if anything does.
    pub fn lease(&self) -> ObjectId {
        let kind = GroupKind::new("coordination.k8s.io", "Lease");
        match self {
            Self::Everything => ObjectId::new(kind, Hold::CLUSTER_WIDE, NAME),
            Self::Namespace(namespace) => ObjectId::new(kind, namespace, NAME),
            Self::Object(id) if id.namespace.is_empty() => {
                ObjectId::new(kind, Hold::CLUSTER_WIDE, &lease_name(id))
            }
            Self::Object(id) => ObjectId::new(kind, &id.namespace, &lease_name(id)),
        }
    }

    /// A new Lease on this scope, lasting `seconds` from `now`.
    pub fn manifest(&self, holder: &str, reason: &str, now: Timestamp, seconds: i32) -> Value {
        let lease = self.lease();
        let mut annotations = json!({ REASON: reason });
        if let Self::Object(id) = self {
            annotations[TARGET] = target(id).into();
        }
        // The API server takes exactly six decimals.
        let now = format!("{now:.6}");
        json!({
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {
                "namespace": lease.namespace,
                "name": lease.name,
                "labels": { LABEL: FORMAT },
                "annotations": annotations,
            },
            "spec": {
                "holderIdentity": holder,
                "acquireTime": now,
                "renewTime": now,
                "leaseDurationSeconds": seconds,
            },
        })
    }

    /// The scope that a Lease in `namespace` gives to the text of its target annotation.
    fn of_target(namespace: &str, target: &str) -> Option<Self> {
        let (kind, name) = target.split_once('/')?;
        let (kind, group) = kind.split_once('.').unwrap_or((kind, ""));
        let (namespace, name) = match (namespace, name.split_once('/')) {
            (Hold::CLUSTER_WIDE, None) => ("", name),
            (_, Some((named, name))) if named == namespace => (namespace, name),
            _ => return None,
        };
        let kind = GroupKind::new(group, kind);
        Some(Self::Object(ObjectId::new(kind, namespace, name)))
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everything => f.write_str("everything"),
            Self::Namespace(namespace) => write!(f, "everything in namespace {namespace}"),
            Self::Object(id) => id.fmt(f),
        }
    }
}

/// `KIND.GROUP/NAMESPACE/NAME`, without the namespace for a cluster-scoped object.
fn target(id: &ObjectId) -> String {
    let GroupKind { group, kind } = &id.kind;
    match id.namespace.as_str() {
        "" => format!("{kind}.{group}/{}", id.name),
        namespace => format!("{kind}.{group}/{namespace}/{}", id.name),
    }
}

fn lease_name(id: &ObjectId) -> String {
    let GroupKind { group, kind } = &id.kind;
    let name = [NAME, &kind.to_ascii_lowercase(), group, &id.name].join(".");
    if name.len() <= LONGEST_NAME {
        return name;
    }
    let hash = digest(&SHA256, name.as_bytes());
    format!("{NAME}.{}", data_encoding::HEXLOWER.encode(hash.as_ref()))
}

impl Hold {
    /// The one namespace whose Leases reach beyond it. Every cluster has it, and no tenant does.
    pub const CLUSTER_WIDE: &str = "kube-system";

    /// The label selector for the Leases that may be holds.
    pub fn selector() -> String {
        format!("{LABEL}={FORMAT}")
    }

    /// Gives nothing for a Lease that is not a hold, or not in the one place for its scope.
    pub fn read(id: &ObjectId, lease: &Value) -> Option<Self> {
        let (metadata, spec) = (&lease["metadata"], &lease["spec"]);
        if metadata["labels"][LABEL] != FORMAT {
            return None;
        }
        let scope = match metadata["annotations"].get(TARGET) {
            Some(target) => Scope::of_target(&id.namespace, target.as_str()?)?,
            None => Scope::all_in(&id.namespace),
        };
        let renewed = time(&spec["renewTime"])?;
        let length = SignedDuration::from_secs(spec["leaseDurationSeconds"].as_i64()?);
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let hold = Self {
            scope,
            holder: text(&spec["holderIdentity"]),
            reason: text(&metadata["annotations"][REASON]),
            since: time(&spec["acquireTime"]).unwrap_or(renewed),
            until: renewed.checked_add(length).ok()?,
            uid: text(&metadata["uid"]).into(),
        };
        (hold.scope.lease() == *id).then_some(hold)
    }

    pub fn is_on_everything(&self) -> bool {
        self.scope == Scope::Everything
    }

    pub fn is_in_force(&self, now: Timestamp) -> bool {
        now < self.until
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(namespace: &str, name: &str) -> Scope {
        let kind = GroupKind::new("karpenter.sh", "NodePool");
        Scope::Object(ObjectId::new(kind, namespace, name))
    }

    /// The scope that `scope`'s Lease has once it is stored in `namespace`.
    fn stored_in(namespace: &str, scope: &Scope) -> Option<Scope> {
        let own = scope.lease();
        let id = ObjectId::new(own.kind.clone(), namespace, &own.name);
        let lease = scope.manifest("operator", "", Timestamp::UNIX_EPOCH, 60);
        Hold::read(&id, &lease).map(|hold| hold.scope)
    }

    #[test]
    fn every_scope_reads_back_as_written() {
        for scope in [
            Scope::Everything,
            Scope::all_in("team-a"),
            pool("team-a", "workers"),
            pool("kube-system", "workers"),
            pool("", "workers"),
            pool("team-a", &"w".repeat(253)),
        ] {
            let lease = scope.lease();
            assert!(lease.name.len() <= LONGEST_NAME);
            assert_eq!(stored_in(&lease.namespace, &scope), Some(scope));
        }
    }

    #[test]
    fn a_lease_reaches_no_further_than_its_namespace() {
        assert_eq!(stored_in("team-b", &pool("team-a", "workers")), None);
        assert_eq!(stored_in("team-b", &pool("", "workers")), None);
        assert_eq!(
            stored_in("team-b", &Scope::Everything),
            Some(Scope::all_in("team-b"))
        );
    }
}
