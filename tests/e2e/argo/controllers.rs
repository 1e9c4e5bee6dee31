//! Plays Cluster API's controllers, one step at a time, and notes what the fleet did.
//!
//! Each control plane and pool has one machine, and surges to replace it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::*;

const CORE: &str = "cluster.x-k8s.io/v1beta2";
const CONTROL_PLANE: &str = "controlplane.cluster.x-k8s.io/v1beta2";
pub const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io/v1beta2";

pub struct Controllers {
    kubectl: Kubectl,
    machines_made: usize,
    /// A machine of this cluster and version never joins. Nor does one whose image is `broken`.
    pub bad_release: Option<(&'static str, &'static str)>,
    pub history: History,
}

#[derive(Debug, Default)]
pub struct History {
    /// By cluster: when a change of it was first seen, and when its last rollout ended.
    pub started: BTreeMap<String, Timestamp>,
    pub ended: BTreeMap<String, Timestamp>,
    /// The clusters that had something left to roll at the last step.
    pub busy: BTreeSet<String>,
    pub most_busy: usize,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

fn cluster_of(object: &Value) -> &str {
    text(&object["metadata"]["labels"]["cluster.x-k8s.io/cluster-name"])
}

fn template_reference(name: &str) -> Value {
    json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "VSphereMachineTemplate", "name": name})
}

/// The MachineDeployment `CLUSTER-workers`.
pub fn deployment(cluster: &str, version: &str, template: &str) -> Value {
    json!({
        "apiVersion": CORE, "kind": "MachineDeployment",
        "metadata": {"name": format!("{cluster}-workers"), "labels": {"cluster.x-k8s.io/cluster-name": cluster}},
        "spec": {"clusterName": cluster, "replicas": 1, "template": {"spec": {
            "clusterName": cluster, "version": version, "infrastructureRef": template_reference(template),
        }}},
    })
}

/// The version and the template that a control plane or a pool asks for.
fn asked(group: &Value) -> [&str; 2] {
    let spec = &group["spec"];
    let (version, machine) = match group["kind"] == "MachineDeployment" {
        true => (&spec["template"]["spec"]["version"], &spec["template"]),
        false => (&spec["version"], &spec["machineTemplate"]),
    };
    [version, &machine["spec"]["infrastructureRef"]["name"]].map(text)
}

fn is_rolling(group: &Value) -> bool {
    group["status"]["conditions"][0]["status"] == "True"
}

impl Controllers {
    pub fn new(kubectl: &Kubectl) -> Self {
        Self {
            kubectl: kubectl.as_user(CONTROLLER),
            machines_made: 0,
            bad_release: None,
            history: History::default(),
        }
    }

    pub fn list(&self, api_version: &str, kind: &str) -> Vec<Value> {
        let path = (self.kubectl).collection(&json!({"apiVersion": api_version, "kind": kind}));
        let list = self.kubectl.request("GET", &path, &Value::Null).ok();
        list["items"].as_array().unwrap().clone()
    }

    /// `VERSION IMAGE` of each machine that has joined, by cluster.
    pub fn running(&self) -> BTreeMap<String, BTreeSet<String>> {
        let mut running = BTreeMap::<_, BTreeSet<_>>::new();
        for machine in self.list(CORE, "Machine") {
            if machine["status"]["nodeRef"].is_object() {
                let image = text(&machine["metadata"]["annotations"]["image"]);
                let runs = format!("{} {image}", text(&machine["spec"]["version"]));
                running
                    .entry(cluster_of(&machine).to_owned())
                    .or_default()
                    .insert(runs);
            }
        }
        running
    }

    pub fn step(&mut self) {
        let mut groups = self.list(CONTROL_PLANE, "KubeadmControlPlane");
        groups.extend(self.list(CORE, "MachineDeployment"));
        let (clusters, classes) = (self.list(CORE, "Cluster"), self.list(CORE, "ClusterClass"));
        let templates = self.list(INFRASTRUCTURE, "VSphereMachineTemplate");
        let machines = self.list(CORE, "Machine");
        let seen_at = Timestamp::now();

        let mut busy = BTreeSet::new();
        for group in &groups {
            let template = templates
                .iter()
                .find(|template| name(template) == asked(group)[1]);
            let is_new = group["status"].is_null();
            assert!(
                template.is_some() || is_new,
                "{} has lost its template",
                name(group)
            );
            let Some(template) = template else { continue };
            let image = text(&template["spec"]["template"]["spec"]["template"]);
            if self.roll(group, image, &machines) {
                busy.insert(cluster_of(group).to_owned());
            }
        }
        for cluster in &clusters {
            let is_busy = busy.contains(name(cluster));
            if self.reconcile_topology(cluster, &classes, &groups, is_busy) {
                busy.insert(name(cluster).to_owned());
            }
        }
        let history = &mut self.history;
        for cluster in &busy {
            history.started.entry(cluster.clone()).or_insert(seen_at);
        }
        history.most_busy = history.most_busy.max(busy.len());
        history.busy = busy;
    }

    /// Hands a topology's version and class to its control plane, and then to its pool. Returns
    /// whether either still lacked them.
    fn reconcile_topology(
        &self,
        cluster: &Value,
        classes: &[Value],
        groups: &[Value],
        is_busy: bool,
    ) -> bool {
        let (topology, cluster_name) = (&cluster["spec"]["topology"], name(cluster));
        let class = (classes.iter()).find(|class| topology["classRef"]["name"] == name(class));
        let mut is_behind = topology.is_object() && class.is_none();
        if let Some(class) = class {
            let (version, spec) = (text(&topology["version"]), &class["spec"]);
            let [first, second] = [
                &spec["controlPlane"]["machineInfrastructure"],
                &spec["workers"]["machineDeployments"][0]["infrastructure"],
            ]
            .map(|machines| text(&machines["templateRef"]["name"]));
            let control_plane = json!({
                "apiVersion": CONTROL_PLANE, "kind": "KubeadmControlPlane",
                "metadata": {"name": cluster_name, "labels": {"cluster.x-k8s.io/cluster-name": cluster_name}},
                "spec": {"version": version, "replicas": 1, "machineTemplate": {"spec": {"infrastructureRef": template_reference(first)}}},
            });
            let mut pool = deployment(cluster_name, version, second);
            pool["metadata"]["labels"]["topology.cluster.x-k8s.io/deployment-name"] =
                "workers".into();
            for (is_pool, mut wanted) in [(false, control_plane), (true, pool)] {
                wanted["metadata"]["labels"]["topology.cluster.x-k8s.io/owned"] = "".into();
                let stored = groups.iter().find(|group| name(group) == name(&wanted));
                let differs = stored.is_none_or(|stored| asked(stored) != asked(&wanted));
                let is_upgrade = stored.is_some_and(|stored| asked(stored)[0] != version);
                if differs && !(is_pool && is_upgrade && (is_behind || is_busy)) {
                    let path = format!("{}?fieldManager=topology", self.kubectl.path(&wanted));
                    self.kubectl.request("APPLY", &path, &wanted).ok();
                }
                is_behind |= differs;
            }
        }
        let generation = &cluster["metadata"]["generation"];
        if cluster["status"]["observedGeneration"] != *generation {
            let status = json!({"observedGeneration": generation, "initialization": {"controlPlaneInitialized": true}});
            self.set_status(cluster, &status);
        }
        is_behind
    }

    /// Moves one machine of `group`, and returns whether it had anything left to do.
    fn roll(&mut self, group: &Value, image: &str, machines: &[Value]) -> bool {
        let ([version, template], cluster) = (asked(group), cluster_of(group));
        let is_own = |machine: &&Value| machine["metadata"]["annotations"]["group"] == name(group);
        let is_current = |machine: &&Value| {
            machine["spec"]["version"] == version
                && machine["metadata"]["annotations"]["template"] == template
        };
        let has_joined = |machine: &&Value| machine["status"]["nodeRef"].is_object();
        let (current, outdated): (Vec<_>, Vec<_>) =
            machines.iter().filter(is_own).partition(is_current);
        let is_done = outdated.is_empty() && current.iter().any(has_joined);

        // Conditions are in whole seconds, so the history is too.
        let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
        let condition = &group["status"]["conditions"][0];
        let is_unchanged = condition.is_object() && is_rolling(group) != is_done;
        if is_done && !is_unchanged {
            self.history.ended.insert(cluster.to_owned(), now);
        }
        let generation = &group["metadata"]["generation"];
        let joined: Vec<_> = outdated
            .iter()
            .chain(&current)
            .copied()
            .filter(has_joined)
            .collect();
        let status = json!({
            "observedGeneration": generation,
            "phase": if is_done { "Running" } else { "ScalingUp" },
            "replicas": current.len() + outdated.len(),
            "readyReplicas": joined.len(),
            "initialization": {"controlPlaneInitialized": !joined.is_empty()},
            "version": joined.first().map_or(version, |machine| text(&machine["spec"]["version"])),
            "conditions": [{
                "type": "RollingOut", "status": if is_done { "False" } else { "True" },
                "observedGeneration": generation,
                "lastTransitionTime": if is_unchanged { condition["lastTransitionTime"].clone() } else { json!(now) },
            }],
        });
        if status != group["status"] {
            self.set_status(group, &status);
        }

        let is_bad = image == "broken" || self.bad_release == Some((cluster, version));
        let is_replaced =
            |machine: &&&Value| !has_joined(machine) || current.iter().any(has_joined);
        if let Some(machine) = outdated.iter().find(is_replaced) {
            self.kubectl
                .request("DELETE", &self.kubectl.path(machine), &Value::Null)
                .ok();
        } else if current.is_empty() {
            self.machines_made += 1;
            let owner = match group["kind"] == "MachineDeployment" {
                true => "cluster.x-k8s.io/deployment-name",
                false => "cluster.x-k8s.io/control-plane",
            };
            self.kubectl.store(json!({
                "apiVersion": CORE, "kind": "Machine",
                "metadata": {
                    "name": format!("{}-{}", name(group), self.machines_made),
                    "labels": {"cluster.x-k8s.io/cluster-name": cluster, owner: name(group)},
                    "annotations": {"group": name(group), "template": template, "image": image},
                },
                "spec": {"clusterName": cluster, "version": version},
            }));
        } else if !has_joined(&current[0]) && !is_bad {
            let healthy =
                json!({"type": "NodeHealthy", "status": "True", "lastTransitionTime": now});
            let node = json!({"nodeRef": {"name": name(current[0])}, "nodeInfo": {"kubeletVersion": version}, "conditions": [healthy]});
            self.set_status(current[0], &node);
        }
        !is_done
    }

    fn set_status(&self, object: &Value, status: &Value) {
        let path = format!("{}/status", self.kubectl.path(object));
        self.kubectl
            .request("PATCH", &path, &json!({"status": status}))
            .ok();
    }
}
