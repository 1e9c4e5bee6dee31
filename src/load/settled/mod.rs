//! A fleet made from manifests alone, in which every rollout is taken to have finished.
//!
//! Each pool runs the version and has the size that its spec asks for. The objects that controllers
//! would have made are made up here, as far as a plan reads them.

mod openshift;

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Loaded;
use crate::engine::facts::{Body, Facts, Relation};
use crate::engine::fleet::View;
use crate::engine::model::ObjectId;
use crate::engine::model::json::{items, text};
use crate::engine::profile::{KindProfile, Role};
pub use openshift::openshift_objects;
use openshift::over_default_pool;

impl Loaded {
    /// Adds `manifests` to the fleet, with the control planes and pools that they stand for.
    /// `all` has their classes.
    pub fn settle<'v>(
        &mut self,
        manifests: impl IntoIterator<Item = &'v Value>,
        all: &HashMap<ObjectId, Value>,
    ) {
        let mut clusters = Vec::new();
        for object in manifests {
            let cluster = self
                .add_settled(object, None)
                .filter(|(_, role)| *role == Role::Cluster);
            clusters.extend(cluster.map(|(id, _)| (id, object)));
        }
        for (id, object) in clusters {
            self.add_members(&id, object, all);
        }
    }

    /// Makes up the objects that a cluster's controller generates, unless `all` has them.
    pub fn add_members(&mut self, id: &ObjectId, object: &Value, all: &HashMap<ObjectId, Value>) {
        let view = View::new(&self.fleet, &self.policy, Timestamp::MIN);
        let Some(cluster) = view.get(id) else { return };
        let is_real = |facts: &Facts| all.contains_key(&facts.id) || !facts.uid.is_empty();
        let generated = view
            .pools_of(cluster)
            .into_iter()
            .filter(|pool| pool.marked.generated);
        if generated.chain(view.control_plane_of(cluster)).any(is_real) {
            return;
        }
        if let Some(class) = cluster.link(&Relation::Class) {
            for member in topology_members(object, all.get(class).unwrap_or(&Value::Null)) {
                self.add_settled(&member, None);
            }
        } else if let Some((control_plane, nodes)) = rancher_control_plane(object) {
            self.add_settled(&control_plane, nodes);
        }
    }

    /// `size` is for a kind whose spec has none.
    fn add_settled(&mut self, object: &Value, size: Option<u32>) -> Option<(ObjectId, Role)> {
        let kind = self.policy.profiles().kind_of(object)?;
        let mut facts = match object["kind"] == "MachineConfigPool" {
            true => Facts::read(kind, &over_default_pool(object)),
            false => Facts::read(kind, object),
        };
        // Nothing says what a topology last generated, and a made-up object must not pass for that.
        facts.generated = None;
        let id = facts.id.clone();
        if let Body::MachineGroup(group) = &mut facts.body {
            // A cluster that leaves the running version to its control plane has none of its own.
            if kind.role != Role::Cluster || !kind.version.running.is_empty() {
                group.observed.running = group.asked.clone();
            }
            let range = size_range(kind, object).filter(|_| kind.role == Role::Pool);
            // A pool that may be empty may also have machines.
            let least = range.map(|(least, most)| least.max(1).min(most));
            (group.observed.started, group.observed.current) =
                (true, least.or(group.replicas).or(size));
            self.size_ranges
                .extend(range.map(|range| (id.clone(), range)));
        }
        let role = facts.role();
        self.fleet.insert(facts);
        Some((id, role))
    }
}

/// An autoscaler's bounds, which every platform names with `min` and `max` among its sizes.
fn size_range(kind: &KindProfile, object: &Value) -> Option<(u32, u32)> {
    let mut sizes = Vec::new();
    for (path, value) in kind.edits.scale.locate(object) {
        let fields = value.as_object().into_iter().flatten();
        sizes.extend(fields.map(|(name, value)| (name.clone(), value)));
        sizes.extend(path.segments().pop().map(|name| (name, value)));
    }
    let bound = |word| {
        let (_, value) = sizes
            .iter()
            .find(|(name, _)| name.to_lowercase().contains(word))?;
        value.to_string().trim_matches('"').parse().ok()
    };
    Some((bound("min").unwrap_or(0), bound("max")?)).filter(|(least, most)| least <= most)
}

/// Gives the facts of a manifest what a status would say of an object that has settled as `stored`.
pub fn keep_settled(facts: &mut Facts, stored: &Facts) {
    if let (Body::MachineGroup(group), Some(stored)) = (&mut facts.body, stored.machine_group()) {
        group.observed.running.clone_from(&stored.running);
        (group.observed.started, group.observed.current) = (stored.started, stored.current);
    }
}

/// The control plane and the pools that Cluster API makes from a topology.
fn topology_members(cluster: &Value, class: &Value) -> Vec<Value> {
    let (topology, name) = (
        &cluster["spec"]["topology"],
        text(&cluster["metadata"]["name"]),
    );
    let member = |api_version: &Value,
                  kind: &str,
                  own_name: &str,
                  entry: &Value,
                  defaults: &Value| {
        let mut spec = json!({"replicas": entry["replicas"]});
        for key in ["strategy", "rollout"] {
            spec[key] = entry.get(key).unwrap_or(&defaults[key]).clone();
        }
        let labels =
            json!({"cluster.x-k8s.io/cluster-name": name, "topology.cluster.x-k8s.io/owned": ""});
        let mut metadata = json!({"name": own_name, "namespace": cluster["metadata"]["namespace"], "labels": labels});
        for source in [&defaults["template"], defaults, entry] {
            let own = json!({"annotations": source["metadata"]["annotations"]});
            if own["annotations"].is_object() {
                json_patch::merge(&mut metadata, &own);
            }
        }
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
    };

    let of_class = &class["spec"]["controlPlane"];
    let unknown =
        json!({"apiVersion": "controlplane.cluster.x-k8s.io/v1beta2", "kind": "ControlPlane"});
    let template = of_class.get("templateRef").or(of_class.get("ref"));
    let template = template.unwrap_or(&unknown);
    let kind = text(&template["kind"]).trim_end_matches("Template");
    let entry = &topology["controlPlane"];
    // A manifest that was saved from a cluster has the name that Cluster API chose.
    let own_name = cluster["spec"]["controlPlaneRef"]["name"]
        .as_str()
        .unwrap_or(name);
    let kind = cluster["spec"]["controlPlaneRef"]["kind"]
        .as_str()
        .unwrap_or(kind);
    let mut control_plane = member(&template["apiVersion"], kind, own_name, entry, &Value::Null);
    control_plane["spec"]["version"] = topology["version"].clone();
    // With a machine template it has machines, even if nothing counts them.
    let machines = &of_class["machineInfrastructure"];
    let machines = machines.get("templateRef").unwrap_or(&machines["ref"]);
    control_plane["spec"]["machineTemplate"] = json!({"infrastructureRef": machines});

    let mut members = vec![control_plane];
    for (list, kind, label) in [
        ("machineDeployments", "MachineDeployment", "deployment-name"),
        ("machinePools", "MachinePool", "pool-name"),
    ] {
        let classes = items(&class["spec"]["workers"][list]).iter();
        let classes: HashMap<_, _> = classes.map(|class| (&class["class"], class)).collect();
        for entry in items(&topology["workers"][list]) {
            let own_name = format!("{name}-{}", text(&entry["name"]));
            let defaults = classes.get(&entry["class"]).unwrap_or(&&Value::Null);
            let mut pool = member(&cluster["apiVersion"], kind, &own_name, entry, defaults);
            let label = format!("topology.cluster.x-k8s.io/{label}");
            pool["metadata"]["labels"][label] = entry["name"].clone();
            pool["spec"]["template"] = json!({"spec": {"version": topology["version"]}});
            members.push(pool);
        }
    }
    members
}

/// The control plane that Rancher makes for a cluster, and the nodes that it stands for.
fn rancher_control_plane(cluster: &Value) -> Option<(Value, Option<u32>)> {
    let pools = items(&cluster["spec"].get("rkeConfig")?["machinePools"]).iter();
    let sizes = pools.map(|pool| pool["quantity"].as_u64().unwrap_or(1));
    let nodes = sizes
        .reduce(u64::saturating_add)
        .and_then(|nodes| nodes.try_into().ok());
    let metadata = &cluster["metadata"];
    let control_plane = json!({
        "apiVersion": "rke.cattle.io/v1",
        "kind": "RKEControlPlane",
        "metadata": {"name": metadata["name"], "namespace": metadata["namespace"]},
        "spec": {"kubernetesVersion": cluster["spec"]["kubernetesVersion"]},
    });
    Some((control_plane, nodes))
}
