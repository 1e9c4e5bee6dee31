//! A Cluster's topology: its members, and the `builtin` variable that each one's templates see.

use serde_json::{Map, Value, json};
use smol_str::SmolStr;

use super::class::{ClassPart, Holder, POOL_KINDS, PoolKind};
use super::{items, text};
use crate::engine::model::ObjectId;

/// These steer an upgrade, and are not copied to the pool.
pub const SEQUENCE_ANNOTATIONS: [&str; 2] = [
    "topology.cluster.x-k8s.io/defer-upgrade",
    "topology.cluster.x-k8s.io/hold-upgrade-sequence",
];

/// A group of machines in a topology.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Member {
    ControlPlane,
    Pool { kind: SmolStr, name: SmolStr },
}

/// The names that Cluster API has given to a member's objects.
pub struct LiveNames<'a> {
    pub object: &'a str,
    pub machine_template: &'a str,
    pub bootstrap_template: &'a str,
}

impl LiveNames<'_> {
    /// For a member that is not stored yet.
    pub const UNKNOWN: Self = Self {
        object: "unknown",
        machine_template: "unknown",
        bootstrap_template: "unknown",
    };
}

pub struct Topology<'a> {
    pub id: &'a ObjectId,
    pub class: &'a ObjectId,
    /// A topology input's.
    pub body: &'a Value,
}

impl<'a> Topology<'a> {
    pub fn spec(&self) -> &'a Value {
        &self.body["topology"]
    }

    pub fn pools(&self) -> impl Iterator<Item = (Member, &'static PoolKind, &'a Value)> + use<'a> {
        let workers = &self.spec()["workers"];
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

    /// A pool that awaits its turn takes no change until it takes the version too, so every member
    /// sees the topology's version. `inherited` is the metadata of the control plane's template.
    pub fn builtin(
        &self,
        part: &ClassPart,
        entry: &Value,
        inherited: &Value,
        names: &LiveNames,
    ) -> Value {
        let merged = |key: &str| -> Map<String, Value> {
            let layers = [inherited, &part.metadata, &entry["metadata"]];
            let pairs = layers
                .into_iter()
                .filter_map(|it| it[key].as_object())
                .flatten();
            pairs
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect()
        };
        let (mut labels, mut annotations) = (merged("labels"), merged("annotations"));
        labels.insert(
            "cluster.x-k8s.io/cluster-name".into(),
            self.id.name.as_str().into(),
        );
        labels.insert("topology.cluster.x-k8s.io/owned".into(), "".into());
        annotations.retain(|key, _| !SEQUENCE_ANNOTATIONS.contains(&key.as_str()));

        let machines = json!({"name": names.machine_template});
        let mut builtin = json!({"cluster": self.cluster_builtin()});
        let (key, mut own) = match &part.holder {
            Holder::InfrastructureCluster => return present(builtin),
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
                    "bootstrap": {"configRef": {"name": names.bootstrap_template}},
                });
                (kind.builtin, own)
            }
        };
        own["name"] = names.object.into();
        own["version"] = self.spec()["version"].clone();
        own["replicas"] = entry["replicas"].clone();
        own["metadata"]["labels"] = labels.into();
        own["metadata"]["annotations"] = annotations.into();
        builtin[key] = own;
        present(builtin)
    }

    fn cluster_builtin(&self) -> Value {
        let (body, class) = (self.body, self.class);
        let network = &body["network"];
        let blocks = ["services", "pods"].map(|key| &network[key]["cidrBlocks"]);
        let has = |mark| {
            blocks
                .iter()
                .flat_map(|it| items(it))
                .any(|it| text(it).contains(mark))
        };
        let family = match (has('.'), has(':')) {
            (true, true) => "DualStack",
            (false, true) => "IPv6",
            _ => "IPv4",
        };
        json!({
            "name": self.id.name,
            "namespace": self.id.namespace,
            "uid": body["uid"],
            "metadata": {"labels": body["labels"], "annotations": body["annotations"]},
            "topology": {
                "version": self.spec()["version"],
                "class": class.name,
                "classNamespace": class.namespace,
                "classRef": {"name": class.name, "namespace": class.namespace},
            },
            "network": {
                "serviceDomain": network["serviceDomain"],
                "services": blocks[0],
                "pods": blocks[1],
                "ipFamily": network.is_object().then_some(family),
            },
        })
    }
}

/// Leaves out nulls and empty maps, as Go does.
fn present(mut value: Value) -> Value {
    if let Value::Object(fields) = &mut value {
        fields.retain(|_, field| {
            *field = present(field.take());
            !field.is_null() && !field.as_object().is_some_and(Map::is_empty)
        });
    }
    value
}
