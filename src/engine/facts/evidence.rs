//! What the cluster's own objects say about upgrades that no pool shows.

mod certificate;
mod hold;
mod node;

use jiff::Timestamp;
use serde_json::Value;

pub use certificate::{CertificateRequest, Purpose, RequestState};
pub use hold::{Hold, Scope};
pub use node::{CalicoStage, HostedNode, Node};

use crate::engine::model::{Labels, ObjectId};

/// The facts of an object whose profile gives it the role `evidence`.
#[derive(Clone, Debug, PartialEq)]
pub enum Evidence {
    Node(Node),
    Certificate(CertificateRequest),
    Calico(CalicoInstall),
    Hold(Hold),
    /// For a policy's `namespaceSelector`.
    Namespace(Labels),
}

/// A `calico-node` DaemonSet.
#[derive(Clone, Debug, PartialEq)]
pub enum CalicoInstall {
    /// In `kube-system`, where Calico's manifests put it.
    Manifests,
    /// In `calico-system`, where its operator does.
    Operator { created: Option<Timestamp> },
}

impl Evidence {
    /// Reads `object`, or gives nothing when it has no bearing on an upgrade.
    pub fn read(id: &ObjectId, object: &Value) -> Option<Self> {
        Some(match (id.kind.group.as_str(), id.kind.kind.as_str()) {
            ("", "Node") => Self::Node(Node::read(id, object)),
            ("", "Namespace") => Self::Namespace(Labels::read(&object["metadata"]["labels"])),
            ("apps", "DaemonSet") => Self::Calico(CalicoInstall::read(id, object)?),
            ("certificates.k8s.io", "CertificateSigningRequest") => {
                Self::Certificate(CertificateRequest::read(id, object)?)
            }
            ("coordination.k8s.io", "Lease") => Self::Hold(Hold::read(id, object)?),
            _ => return None,
        })
    }
}

impl CalicoInstall {
    fn read(id: &ObjectId, object: &Value) -> Option<Self> {
        match (id.namespace.as_str(), id.name.as_str()) {
            ("kube-system", "calico-node") => Some(Self::Manifests),
            ("calico-system", "calico-node") => Some(Self::Operator {
                created: time(&object["metadata"]["creationTimestamp"]),
            }),
            _ => None,
        }
    }
}

fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

/// The entry of `status.conditions` with this type.
fn condition<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let conditions = object["status"]["conditions"].as_array()?;
    conditions.iter().find(|entry| entry["type"] == name)
}
