//! A Node of the cluster that is being read.

use jiff::Timestamp;
use serde_json::Value;
use smol_str::SmolStr;

use super::{condition, time};
use crate::engine::model::{GroupKind, ObjectId, Version};

/// Calico's operator keeps it on every node for as long as it migrates.
const CALICO_LABEL: &str = "projectcalico.org/operator-node-migration";
const HOSTED_POOL_LABEL: &str = "hypershift.openshift.io/nodePool";
/// Cluster API sets it on the nodes of every MachineSet but the newest.
const OUTDATED_TAINT: &str = "node.cluster.x-k8s.io/outdated-revision";
const CONTROL_PLANE_LABELS: [&str; 3] = [
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/controlplane",
    "node-role.kubernetes.io/master",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: SmolStr,
    pub kubelet: Option<Version>,
    pub is_control_plane: bool,
    pub is_ready: bool,
    /// When `is_ready` last changed.
    pub readiness_since: Option<Timestamp>,
    pub is_cordoned: bool,
    pub calico: Option<CalicoStage>,
    /// The Cluster API Machine that the Node says it is.
    pub machine: Option<ObjectId>,
    pub hosted: Option<Box<HostedNode>>,
}

/// What a node of a hosted control plane says about its pool, which is stored elsewhere.
#[derive(Clone, Debug, PartialEq)]
pub struct HostedNode {
    pub pool: SmolStr,
    pub machine_set: Option<SmolStr>,
    pub os_image: Option<SmolStr>,
    /// A rollout is under way, and this node is still to go.
    pub is_outdated: bool,
}

/// Which Calico serves a node while the operator takes over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CalicoStage {
    Waiting,
    Migrated,
}

impl Node {
    pub(super) fn read(id: &ObjectId, object: &Value) -> Self {
        let labels = &object["metadata"]["labels"];
        let ready = condition(object, "Ready");
        Self {
            name: id.name.clone(),
            kubelet: object["status"]["nodeInfo"]["kubeletVersion"]
                .as_str()
                .and_then(Version::parse),
            is_control_plane: CONTROL_PLANE_LABELS
                .iter()
                .any(|role| labels.get(role).is_some()),
            is_ready: ready.is_some_and(|ready| ready["status"] == "True"),
            readiness_since: ready.and_then(|ready| time(&ready["lastTransitionTime"])),
            is_cordoned: object["spec"]["unschedulable"] == true,
            calico: labels.get(CALICO_LABEL).map(|stage| {
                if stage == "migrated" {
                    CalicoStage::Migrated
                } else {
                    CalicoStage::Waiting
                }
            }),
            machine: claimed_machine(&object["metadata"]["annotations"]),
            hosted: HostedNode::read(object).map(Box::new),
        }
    }
}

impl HostedNode {
    fn read(object: &Value) -> Option<Self> {
        let text = |value: &Value| {
            value
                .as_str()
                .filter(|text| !text.is_empty())
                .map(SmolStr::from)
        };
        let mut taints = object["spec"]["taints"].as_array().into_iter().flatten();
        Some(Self {
            pool: text(&object["metadata"]["labels"][HOSTED_POOL_LABEL])?,
            machine_set: text(&object["metadata"]["annotations"]["cluster.x-k8s.io/owner-name"]),
            os_image: text(&object["status"]["nodeInfo"]["osImage"]),
            is_outdated: taints.any(|taint| taint["key"] == OUTDATED_TAINT),
        })
    }
}

fn claimed_machine(annotations: &Value) -> Option<ObjectId> {
    Some(ObjectId::new(
        GroupKind::new("cluster.x-k8s.io", "Machine"),
        annotations["cluster.x-k8s.io/cluster-namespace"].as_str()?,
        annotations["cluster.x-k8s.io/machine"].as_str()?,
    ))
}
