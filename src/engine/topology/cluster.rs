//! A Cluster's topology: its members, and the `builtin` variable that each one's templates see.

use std::cell::OnceCell;

use serde_json::{Map, Value, json};
use smol_str::SmolStr;

use super::class::{ClassPart, Holder, POOL_KINDS, PoolKind, Slot};
use super::{items, text};
use crate::engine::model::{ObjectId, Version};

/// These steer an upgrade, and are not copied to the pool.
pub const SEQUENCE_ANNOTATIONS: [&str; 2] = [
    "topology.cluster.x-k8s.io/defer-upgrade",
    "topology.cluster.x-k8s.io/hold-upgrade-sequence",
];

pub const OWNED_LABEL: &str = "topology.cluster.x-k8s.io/owned";

/// A group of machines in a topology.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Member {
    ControlPlane,
    Pool { kind: SmolStr, name: SmolStr },
}

/// What Cluster API has generated for a member. The default is for one that is not stored.
#[derive(Clone, Copy, Default)]
pub struct StoredMember<'a> {
    pub object: Option<&'a ObjectId>,
    pub machine_template: Option<&'a ObjectId>,
    pub bootstrap_template: Option<&'a ObjectId>,
    /// It lags behind the topology's until the member's turn in an upgrade.
    pub version: Option<&'a Version>,
}

pub type StoredMembers<'a> = foldhash::HashMap<&'a Member, StoredMember<'a>>;

impl<'a> StoredMember<'a> {
    pub(super) fn generated(&self, slot: Slot) -> Option<&'a ObjectId> {
        match slot {
            Slot::InfrastructureCluster => None,
            Slot::ControlPlane => self.object,
            Slot::Machines => self.machine_template,
            Slot::Bootstrap => self.bootstrap_template,
        }
    }
}

pub struct Topology<'a> {
    pub id: &'a ObjectId,
    pub class: &'a ObjectId,
    /// A topology input's.
    pub body: &'a Value,
    /// Cluster API gave patches the `ipFamily` until 1.11, the first release with `v1beta2`.
    pub has_ip_family: bool,
    pub builtin: OnceCell<Value>,
}

impl<'a> Topology<'a> {
    pub fn version(&self) -> &'a str {
        text(&self.body["version"])
    }

    pub fn pools(&self) -> impl Iterator<Item = (Member, &'static PoolKind, &'a Value)> + use<'a> {
        let workers = &self.body["workers"];
        POOL_KINDS.iter().flat_map(move |kind| {
            items(&workers[kind.list]).iter().map(move |entry| {
                let name = text(&entry["name"]).into();
                (
                    Member::Pool {
                        kind: kind.kind.into(),
                        name,
                    },
                    kind,
                    entry,
                )
            })
        })
    }

    /// `builtin.cluster`.
    pub fn builtin(&self) -> &Value {
        self.builtin.get_or_init(|| {
            let (body, class) = (self.body, self.class);
            let network = &body["network"];
            let blocks = ["services", "pods"].map(|key| &network[key]["cidrBlocks"]);
            let has = |mark| {
                blocks
                    .into_iter()
                    .flat_map(items)
                    .any(|block| text(block).contains(mark))
            };
            let family = match (has('.'), has(':')) {
                (true, true) => "DualStack",
                (false, true) => "IPv6",
                _ => "IPv4",
            };
            present(json!({
                "name": self.id.name,
                "namespace": self.id.namespace,
                "uid": body["uid"],
                "metadata": {"labels": body["labels"], "annotations": body["annotations"]},
                "topology": {
                    "version": self.version(),
                    "class": class.name,
                    "classNamespace": class.namespace,
                    "classRef": {"name": class.name, "namespace": class.namespace},
                },
                "network": {
                    "serviceDomain": network["serviceDomain"],
                    "services": blocks[0],
                    "pods": blocks[1],
                    "ipFamily": (self.has_ip_family && network.is_object()).then_some(family),
                },
            }))
        })
    }
}

/// What a member's `builtin` variable is made of, besides its Cluster.
#[derive(Clone, Copy)]
pub struct Builtin<'a> {
    pub part: &'a ClassPart,
    pub entry: &'a Value,
    /// The metadata of the control plane's template.
    pub inherited: &'a Value,
    pub stored: StoredMember<'a>,
    pub version: &'a str,
}

impl Builtin<'_> {
    pub fn value(&self, topology: &Topology) -> Value {
        let Self {
            part,
            entry,
            stored,
            ..
        } = *self;
        let merged = |key: &str| -> Map<String, Value> {
            let layers = [self.inherited, &part.metadata, &entry["metadata"]];
            let pairs = layers
                .into_iter()
                .filter_map(|layer| layer[key].as_object())
                .flatten();
            pairs
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect()
        };
        let (mut labels, mut annotations) = (merged("labels"), merged("annotations"));
        labels.insert(
            "cluster.x-k8s.io/cluster-name".into(),
            topology.id.name.as_str().into(),
        );
        labels.insert(OWNED_LABEL.into(), "".into());
        annotations.retain(|key, _| !SEQUENCE_ANNOTATIONS.contains(&key.as_str()));

        let name = |id: Option<&ObjectId>| Value::from(id.map_or("unknown", |id| &id.name));
        let machines = json!({"name": name(stored.machine_template)});
        let mut builtin = json!({"cluster": topology.builtin()});
        let (key, mut own) = match &part.holder {
            Holder::InfrastructureCluster => return builtin,
            Holder::ControlPlane => (
                "controlPlane",
                json!({"machineTemplate": {"infrastructureRef": machines}}),
            ),
            Holder::Workers(kind, class) => {
                labels.insert(kind.name_label.into(), entry["name"].clone());
                let own = json!({
                    "class": class,
                    "topologyName": entry["name"],
                    "infrastructureRef": machines,
                    "bootstrap": {"configRef": {"name": name(stored.bootstrap_template)}},
                });
                (kind.builtin, own)
            }
        };
        own["name"] = name(stored.object);
        own["version"] = self.version.into();
        own["replicas"] = entry["replicas"].clone();
        own["metadata"]["labels"] = labels.into();
        own["metadata"]["annotations"] = annotations.into();
        builtin[key] = present(own);
        builtin
    }
}

/// Leaves out nulls and empty maps, as Go does.
pub fn present(mut value: Value) -> Value {
    if let Value::Object(fields) = &mut value {
        fields.retain(|_, field| {
            *field = present(field.take());
            !field.is_null() && !field.as_object().is_some_and(Map::is_empty)
        });
    }
    value
}
