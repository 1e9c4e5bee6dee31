//! A simulated world as Kubernetes objects.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::world::{Cluster, Group, Release, Spec, World};

pub const NAMESPACE: &str = "fleet";
const CORE: &str = "cluster.x-k8s.io/v1beta2";
const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io/v1beta2";
/// Its content can be edited in place.
const TEMPLATE: &str = "Metal3MachineTemplate";

fn version(release: Release) -> String {
    format!("v1.{}.{}", release.minor, release.patch)
}

fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": NAMESPACE}, "spec": spec})
}

fn machine_template(spec: Spec) -> Value {
    json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": TEMPLATE, "name": format!("image-{}-{}", spec.image, spec.base)})
}

impl World {
    /// What people write: the class, the Clusters, and the members of clusters that have no topology.
    pub fn manifests(&self) -> Vec<Value> {
        let mut objects = self.objects();
        objects.retain(|object| {
            let is_generated = object["metadata"]["labels"]
                .get("topology.cluster.x-k8s.io/owned")
                .is_some();
            !is_generated && !["Machine", "MachineSet"].contains(&object["kind"].as_str().unwrap())
        });
        objects
    }

    pub fn objects(&self) -> Vec<Value> {
        let mut objects = self.class();
        for cluster in &self.clusters {
            objects.push(cluster.object());
            objects.extend(
                cluster
                    .groups
                    .iter()
                    .flat_map(|group| group.objects(cluster)),
            );
        }
        objects
    }

    /// One patch writes each part's image, and one for each part writes its revision.
    fn class(&self) -> Vec<Value> {
        let name = |class: usize| format!("part-{class}");
        let reference = |class| json!({"templateRef": {"apiVersion": INFRASTRUCTURE, "kind": TEMPLATE, "name": name(class)}});
        let definition = |resources: Value, mut operation: Value| {
            operation["op"] = "add".into();
            json!([{"selector": {"apiVersion": INFRASTRUCTURE, "kind": TEMPLATE, "matchResources": resources}, "jsonPatches": [operation]}])
        };
        let everything = json!({"controlPlane": true, "machineDeploymentClass": {"names": ["*"]}});
        let image =
            json!({"path": "/spec/template/spec/image", "valueFrom": {"variable": "image"}});
        let mut patches =
            vec![json!({"name": "image", "definitions": definition(everything, image)})];
        for (class, base) in self.bases.iter().enumerate() {
            let resources = match class {
                0 => json!({"controlPlane": true}),
                _ => json!({"machineDeploymentClass": {"names": [name(class)]}}),
            };
            let base = json!({"path": "/spec/template/spec/base", "value": format!("base-{base}")});
            patches.push(json!({"name": name(class), "definitions": definition(resources, base)}));
        }
        let workers =
            [1, 2].map(|class| json!({"class": name(class), "infrastructure": reference(class)}));
        let spec = json!({
            "controlPlane": {"machineInfrastructure": reference(0)},
            "workers": {"machineDeployments": workers},
            "variables": [{"name": "image", "schema": {"openAPIV3Schema": {"type": "string", "default": "image-0"}}}],
            "patches": patches,
        });
        let template = |class| {
            object(
                INFRASTRUCTURE,
                TEMPLATE,
                &name(class),
                json!({"template": {"spec": {"disk": "small"}}}),
            )
        };
        [object(CORE, "ClusterClass", "standard", spec)]
            .into_iter()
            .chain((0..3).map(template))
            .collect()
    }
}

impl Cluster {
    fn object(&self) -> Value {
        let control_plane = json!({"apiGroup": "controlplane.cluster.x-k8s.io", "kind": "KubeadmControlPlane", "name": format!("{}-cp", self.name)});
        let mut spec = json!({"paused": self.is_paused, "controlPlaneRef": control_plane});
        if let Some(release) = self.topology {
            let entry = |group: &Group| {
                let mut entry = json!({"replicas": group.replicas, "variables": {"overrides": [{"name": "image", "value": format!("image-{}", group.image)}]}});
                if group.class > 0 {
                    (entry["name"], entry["class"]) = (
                        group.name.as_str().into(),
                        format!("part-{}", group.class).into(),
                    );
                }
                if group.is_deferred {
                    entry["metadata"] =
                        json!({"annotations": {"topology.cluster.x-k8s.io/defer-upgrade": "yes"}});
                }
                entry
            };
            spec["topology"] = json!({
                "classRef": {"name": "standard"},
                "version": version(release),
                "controlPlane": entry(&self.groups[0]),
                "workers": {"machineDeployments": Vec::from_iter(self.groups[1..].iter().map(entry))},
            });
        }
        let mut cluster = object(CORE, "Cluster", &self.name, spec);
        cluster["metadata"]["labels"] = json!({"name": self.name});
        cluster
    }
}

impl Group {
    /// Its own object, its sets and its machines.
    fn objects(&self, cluster: &Cluster) -> Vec<Value> {
        let name = format!("{}-{}", cluster.name, self.name);
        let pool = |spec: Spec, replicas: usize| {
            let template = json!({"spec": {"version": version(spec.release), "infrastructureRef": machine_template(spec)}});
            json!({"clusterName": cluster.name, "replicas": replicas, "template": template})
        };
        let joined = || self.machines.iter().filter(|machine| machine.has_joined);
        let condition = json!({"type": "RollingOut", "status": if self.is_rolling { "True" } else { "False" }, "lastTransitionTime": self.since});
        let mut status = json!({"replicas": self.machines.len(), "readyReplicas": joined().count(), "conditions": [condition]});
        let (mut own, owner) = if self.class == 0 {
            status["initialization"] = json!({"controlPlaneInitialized": true});
            status["version"] = json!(
                joined()
                    .map(|machine| machine.spec.release)
                    .min()
                    .map(version)
            );
            let template = json!({"spec": {"infrastructureRef": machine_template(self.asked)}});
            let spec = json!({"version": version(self.asked.release), "replicas": self.replicas, "machineTemplate": template});
            let own = object(
                "controlplane.cluster.x-k8s.io/v1beta2",
                "KubeadmControlPlane",
                &name,
                spec,
            );
            (own, json!({"cluster.x-k8s.io/control-plane": ""}))
        } else {
            let mut own = object(
                CORE,
                "MachineDeployment",
                &name,
                pool(self.asked, self.replicas),
            );
            own["spec"]["paused"] = self.is_paused.into();
            (own, json!({"cluster.x-k8s.io/deployment-name": name}))
        };
        own["status"] = status;
        if cluster.topology.is_some() {
            own["metadata"]["labels"] = json!({"topology.cluster.x-k8s.io/owned": "", "topology.cluster.x-k8s.io/deployment-name": self.name});
        }

        let (mut objects, mut sets) = (vec![own], BTreeMap::<_, (usize, _)>::new());
        let mut add = |kind: &str, at: usize, spec: Value, created, status: Value| {
            let mut made = object(CORE, kind, &format!("{name}-{at}"), spec);
            (
                made["metadata"]["labels"],
                made["metadata"]["creationTimestamp"],
            ) = (owner.clone(), json!(created));
            made["status"] = status;
            objects.push(made);
        };
        for (at, machine) in self.machines.iter().enumerate() {
            sets.entry(machine.spec).or_insert((0, machine.created)).0 += 1;
            let version = version(machine.spec.release);
            let status = (machine.has_joined).then(
                || json!({"nodeRef": {"name": "node"}, "nodeInfo": {"kubeletVersion": version}}),
            );
            add(
                "Machine",
                at,
                json!({"clusterName": cluster.name, "version": version}),
                machine.created,
                status.into(),
            );
        }
        for (at, (spec, (size, created))) in sets.into_iter().enumerate().filter(|_| self.class > 0)
        {
            add(
                "MachineSet",
                at,
                pool(spec, size),
                created,
                json!({"replicas": size}),
            );
        }
        objects
    }
}
