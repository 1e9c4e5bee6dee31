//! A fleet made from manifests alone, in which every rollout is taken to have finished.
//!
//! Each pool runs the version and has the size that its spec asks for. The objects that controllers
//! would have made are made up here, as far as a plan reads them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Loaded;
use crate::engine::facts::{Body, Facts, Relation};
use crate::engine::fleet::View;
use crate::engine::model::ObjectId;
use crate::engine::profile::{KindProfile, Role};

const OPENSHIFT_ROLE: &str = "machineconfiguration.openshift.io/role";

impl Loaded {
    /// Adds `manifests` to the fleet, with the control planes and pools that they stand for.
    /// `all` has their classes.
    pub fn settle<'v>(
        &mut self,
        manifests: impl IntoIterator<Item = &'v Value>,
        all: &HashMap<ObjectId, Value>,
    ) {
        let read = |object| {
            Some((
                settled(self.policy.profiles().kind_of(object)?, object),
                object,
            ))
        };
        let mut clusters = Vec::new();
        for (facts, object) in manifests.into_iter().filter_map(read) {
            clusters.extend((facts.role() == Role::Cluster).then(|| (facts.clone(), object)));
            self.fleet.insert(facts);
        }
        for (cluster, object) in clusters {
            let members = match cluster.link(&Relation::Class) {
                Some(id) => topology_members(object, all.get(id).unwrap_or(&Value::Null)),
                None => rancher_members(object),
            };
            let view = View::new(&self.fleet, &self.policy, Timestamp::MIN);
            let mut known = view
                .pools_of(&cluster)
                .into_iter()
                .chain(view.control_plane_of(&cluster));
            let is_real = |facts: &Facts| all.contains_key(&facts.id) && facts.marked.generated;
            if !known.any(is_real) {
                for member in members {
                    let kind = self.policy.profiles().kind_of(&member);
                    kind.into_iter()
                        .for_each(|kind| self.fleet.insert(settled(kind, &member)));
                }
            }
        }
    }
}

fn settled(kind: &Arc<KindProfile>, object: &Value) -> Facts {
    let mut facts = Facts::read(kind, object);
    if let Body::MachineGroup(group) = &mut facts.body {
        // A cluster that leaves the running version to its control plane has none of its own.
        if kind.role != Role::Cluster || !kind.version.running.is_empty() {
            group.running = group.asked.clone();
        }
        group.started = true;
        // The made-up objects have their size here, whatever their profile reads.
        let size = object["spec"]["replicas"]
            .as_u64()
            .and_then(|size| size.try_into().ok());
        group.current = group.replicas.or(size);
    }
    facts
}

/// Gives the facts of a manifest what a status would say of an object that has settled as `stored`.
pub fn keep_settled(facts: &mut Facts, stored: &Facts) {
    if let (Body::MachineGroup(group), Some(stored)) = (&mut facts.body, stored.machine_group()) {
        group.running.clone_from(&stored.running);
        (group.started, group.current) = (stored.started, stored.current);
    }
}

fn each(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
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
    let mut control_plane = member(&template["apiVersion"], kind, name, entry, &Value::Null);
    control_plane["spec"]["version"] = topology["version"].clone();

    let mut members = vec![control_plane];
    for (list, kind, label) in [
        ("machineDeployments", "MachineDeployment", "deployment-name"),
        ("machinePools", "MachinePool", "pool-name"),
    ] {
        let classes = each(&class["spec"]["workers"][list]).iter();
        let classes: HashMap<_, _> = classes.map(|class| (&class["class"], class)).collect();
        for entry in each(&topology["workers"][list]) {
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

/// The control plane that Rancher makes for a cluster, which stands for all its nodes.
fn rancher_members(cluster: &Value) -> Vec<Value> {
    let Some(config) = cluster["spec"].get("rkeConfig") else {
        return Vec::new();
    };
    let pools = each(&config["machinePools"]).iter();
    let sizes = pools.map(|pool| pool["quantity"].as_u64().unwrap_or(1));
    let nodes = sizes.reduce(u64::saturating_add);
    let metadata = &cluster["metadata"];
    vec![json!({
        "apiVersion": "rke.cattle.io/v1",
        "kind": "RKEControlPlane",
        "metadata": {"name": metadata["name"], "namespace": metadata["namespace"]},
        "spec": {"kubernetesVersion": cluster["spec"]["kubernetesVersion"], "replicas": nodes},
    })]
}

/// What every OpenShift cluster has, whether or not Git holds it: its version, and the pools that
/// take up its MachineConfigs. `base` has the manifests of the earlier revision, and `later` the commit's.
pub fn openshift_objects<'v>(
    base: &[&'v Value],
    later: impl Iterator<Item = &'v Value>,
) -> Vec<Value> {
    const GROUP: &str = "machineconfiguration.openshift.io";
    let (mut pools, mut roles, mut version) = (HashMap::new(), BTreeSet::new(), None);
    for object in base.iter().copied().chain(later) {
        let is_of = |group: &str| text(&object["apiVersion"]).starts_with(group);
        match text(&object["kind"]) {
            "ClusterVersion" if is_of("config.openshift.io") => version = Some(object),
            "MachineConfigPool" => drop(pools.insert(text(&object["metadata"]["name"]), object)),
            "MachineConfig" if is_of(GROUP) => {
                roles.extend(object["metadata"]["labels"][OPENSHIFT_ROLE].as_str());
            }
            _ => {}
        }
    }
    roles.extend(version.iter().flat_map(|_| ["master", "worker"]));
    let in_base = |kind: &str, name: &str| {
        base.iter()
            .any(|object| object["kind"] == kind && object["metadata"]["name"] == name)
    };
    let pool = |role: &str| match pools.get(role) {
        _ if in_base("MachineConfigPool", role) => None,
        Some(&manifest) => matches!(role, "master" | "worker").then(|| manifest.clone()),
        None => Some(json!({
            "apiVersion": format!("{GROUP}/v1"),
            "kind": "MachineConfigPool",
            "metadata": {"name": role},
            "spec": {"machineConfigSelector": {"matchLabels": {OPENSHIFT_ROLE: role}}},
        })),
    };
    // A version that comes into Git may be an upgrade.
    let version =
        version.filter(|object| !in_base("ClusterVersion", text(&object["metadata"]["name"])));
    let version = version.cloned().map(|mut object| {
        json_patch::merge(&mut object, &json!({"spec": {"desiredUpdate": null}}));
        object
    });
    roles.into_iter().filter_map(pool).chain(version).collect()
}
