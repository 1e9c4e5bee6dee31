//! A fleet of Cluster API clusters: 24 objects each, all on one class, every tenth in mid-upgrade.
//!
//! Objects are filled with conditions up to the median size of their kind as real controllers
//! wrote them.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

const CORE: &str = "cluster.x-k8s.io/v1beta2";
const OLD: &str = "v1.33.4";
const NEW: &str = "v1.34.1";
/// Where a cluster's first MachineDeployment and first Machine stand among its objects.
pub const POOL: usize = 2;
pub const MACHINE: usize = 6;

static STARTED: LazyLock<String> =
    LazyLock::new(|| format!("{:.0}", Timestamp::now() - SignedDuration::from_mins(5)));

pub fn is_upgrading(number: usize) -> bool {
    number.is_multiple_of(10)
}

/// The templates that the class names.
pub fn class_templates() -> [Value; 3] {
    let file = json!({"path": "/etc/motd", "content": "x".repeat(2000)});
    let bootstrap = json!({"files": [file], "preKubeadmCommands": ["swapoff -a"]});
    [
        (
            "infrastructure",
            "VSphereMachineTemplate",
            json!({"template": "ubuntu", "numCPUs": 4}),
        ),
        (
            "controlplane",
            "KubeadmControlPlaneTemplate",
            json!({"kubeadmConfigSpec": bootstrap}),
        ),
        ("bootstrap", "KubeadmConfigTemplate", bootstrap),
    ]
    .map(|(group, kind, spec)| {
        let api_version = format!("{group}.cluster.x-k8s.io/v1beta2");
        object(
            &api_version,
            kind,
            "classes",
            "standard",
            json!({"spec": {"template": {"spec": spec}}}),
        )
    })
}

/// Its 15 patches run Go templates on a variable that differs in every cluster.
pub fn class() -> Value {
    class_with(15)
}

pub fn class_with(patches: usize) -> Value {
    let templates = class_templates();
    let [machines, plane, bootstrap] = templates.each_ref().map(|named| {
        json!({"templateRef": {"apiVersion": named["apiVersion"], "kind": named["kind"], "name": "standard"}})
    });
    let paths = ["tagIDs", "kubeadmConfigSpec/files/-", "files/-"];
    let patch = |at: usize| {
        let (template, path) = (&templates[at % 3], paths[at % 3]);
        let text = match at % 3 {
            0 => format!("- {{{{ .site.name | lower }}}}-{at}"),
            _ => format!(
                "path: /etc/site-{at}\ncontent: {{{{ concat .site.hosts (list .builtin.cluster.name) | sortAlpha | join \",\" | quote }}}}"
            ),
        };
        let resources =
            json!({"controlPlane": true, "machineDeploymentClass": {"names": ["worker"]}});
        json!({"name": format!("site-{at}"), "enabledIf": "{{ if .site }}true{{ end }}", "definitions": [{
            "selector": {"apiVersion": template["apiVersion"], "kind": template["kind"], "matchResources": resources},
            "jsonPatches": [{"op": "add", "path": format!("/spec/template/spec/{path}"), "valueFrom": {"template": text}}],
        }]})
    };
    let site = json!({"type": "object", "properties": {"name": {"type": "string"}, "hosts": {"type": "array", "items": {"type": "string"}}}});
    let spec = json!({
        "controlPlane": {"templateRef": plane["templateRef"], "machineInfrastructure": machines},
        "workers": {"machineDeployments": [{"class": "worker", "infrastructure": machines, "bootstrap": bootstrap}]},
        "variables": [{"name": "site", "required": false, "schema": {"openAPIV3Schema": site}}],
        "patches": (0..patches).map(patch).collect::<Value>(),
    });
    fill(
        object(
            CORE,
            "ClusterClass",
            "classes",
            "standard",
            json!({"spec": spec}),
        ),
        5100,
    )
}

pub fn namespace(number: usize) -> String {
    format!("team-{}", number / 10)
}

pub fn cluster(namespace: &str, number: usize) -> Vec<Value> {
    let name = format!("cluster-{number:05}");
    let (upgrading, pool) = (is_upgrading(number), |entry| {
        format!("{name}-md-{entry}-x7k2p")
    });
    let version = if upgrading { NEW } else { OLD };
    let new = |api, kind, own_name: &str, size, mut more: Value| {
        let labels =
            json!({"cluster.x-k8s.io/cluster-name": name, "topology.cluster.x-k8s.io/owned": ""});
        json_patch::merge(&mut more, &json!({"metadata": {"labels": labels}}));
        fill(object(api, kind, namespace, own_name, more), size)
    };
    let reference = |group: &str, kind, name: &str| json!({"apiGroup": format!("{group}.cluster.x-k8s.io"), "kind": kind, "name": name});
    let machine_spec = |owner: &str, version| {
        let bootstrap =
            json!({"configRef": reference("bootstrap", "KubeadmConfigTemplate", owner)});
        json!({"clusterName": name, "version": version, "bootstrap": bootstrap, "infrastructureRef": reference("infrastructure", "VSphereMachineTemplate", owner)})
    };
    let pool_of = |kind, own_name: &str, entry: usize, size| {
        let rolling = if upgrading && entry == 0 {
            "True"
        } else {
            "False"
        };
        let label = if kind == "MachineSet" {
            json!({"cluster.x-k8s.io/deployment-name": pool(entry)})
        } else {
            json!({"topology.cluster.x-k8s.io/deployment-name": format!("md-{entry}")})
        };
        let selector = json!({"cluster.x-k8s.io/cluster-name": name, "topology.cluster.x-k8s.io/deployment-name": format!("md-{entry}")});
        new(
            CORE,
            kind,
            own_name,
            size,
            json!({
                "metadata": {"labels": label},
                "spec": {
                    "clusterName": name, "replicas": 5, "selector": {"matchLabels": selector},
                    "rollout": {"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}},
                    "template": {"metadata": {"labels": selector}, "spec": machine_spec(&pool(entry), version)},
                },
                "status": {"replicas": 5, "readyReplicas": 5, "conditions": [condition("RollingOut", rolling)]},
            }),
        )
    };
    let machine = |owner: &str, index: usize, label: &str, version| {
        let own_name = format!("{owner}-9fz4q-{index:05}");
        new(
            CORE,
            "Machine",
            &own_name,
            4600,
            json!({
                "metadata": {"labels": {label: owner}},
                "spec": machine_spec(&own_name, version),
                "status": {"nodeRef": {"name": own_name}, "nodeInfo": {"kubeletVersion": version}, "conditions": [condition("NodeHealthy", "True")]},
            }),
        )
    };
    let template = |api, kind, owner: &str| {
        new(
            api,
            kind,
            owner,
            0,
            json!({"spec": {"template": {"spec": {"template": "ubuntu", "numCPUs": 4, "notes": "x".repeat(480)}}}}),
        )
    };

    let entries = [0, 1]
        .map(|entry| json!({"name": format!("md-{entry}"), "class": "worker", "replicas": 5}));
    let site = json!({"name": format!("Site-{number}"), "hosts": [format!("proxy-{number}.example"), "localhost"]});
    let topology = json!({"variables": [{"name": "site", "value": site}], "classRef": {"name": "standard", "namespace": "classes"}, "version": version, "workers": {"machineDeployments": entries}});
    let mut objects = vec![
        new(
            CORE,
            "Cluster",
            &name,
            6000,
            json!({"spec": {"controlPlaneRef": reference("controlplane", "KubeadmControlPlane", &name), "topology": topology}}),
        ),
        new(
            "controlplane.cluster.x-k8s.io/v1beta2",
            "KubeadmControlPlane",
            &name,
            5400,
            json!({
                "spec": {"version": version, "replicas": 3, "machineTemplate": {"spec": {"infrastructureRef": reference("infrastructure", "VSphereMachineTemplate", &name)}}},
                "status": {"version": version, "replicas": 3},
            }),
        ),
    ];
    objects.extend([0, 1].map(|entry| pool_of("MachineDeployment", &pool(entry), entry, 3700)));
    objects.extend(
        [0, 1].map(|entry| pool_of("MachineSet", &format!("{}-9fz4q", pool(entry)), entry, 3600)),
    );
    for (entry, index) in [0, 1]
        .into_iter()
        .flat_map(|entry| (0..5).map(move |index| (entry, index)))
    {
        objects.push(machine(
            &pool(entry),
            index,
            "cluster.x-k8s.io/deployment-name",
            if entry == 0 && index > 1 {
                OLD
            } else {
                version
            },
        ));
    }
    objects.extend(
        (0..3).map(|index| machine(&name, index, "cluster.x-k8s.io/control-plane", version)),
    );
    objects.extend([&name, &pool(0), &pool(1)].map(|owner| {
        template(
            "infrastructure.cluster.x-k8s.io/v1beta2",
            "VSphereMachineTemplate",
            owner,
        )
    }));
    objects.extend([pool(0), pool(1)].map(|owner| {
        template(
            "bootstrap.cluster.x-k8s.io/v1beta2",
            "KubeadmConfigTemplate",
            &owner,
        )
    }));
    objects
}

/// A GuardPolicy for that cluster alone.
pub fn policy(number: usize) -> Value {
    let labels = json!({"cluster.x-k8s.io/cluster-name": format!("cluster-{number:05}")});
    let spec = json!({"scope": {"namespaces": [namespace(number)], "matchLabels": labels}, "stalledAfter": "2h"});
    let metadata = json!({"name": format!("policy-{number}")});
    json!({"apiVersion": "upgrade-guard.dev/v1alpha1", "kind": "GuardPolicy", "metadata": metadata, "spec": spec})
}

fn object(api_version: &str, kind: &str, namespace: &str, name: &str, mut more: Value) -> Value {
    let metadata = json!({"name": name, "namespace": namespace, "generation": 3, "creationTimestamp": *STARTED, "uid": "5f0c7a52-6a3e-4c1b-9d57-0e8f3b1a2c4d"});
    json_patch::merge(
        &mut more,
        &json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}),
    );
    more
}

fn condition(name: &str, status: &str) -> Value {
    json!({"type": name, "status": status, "reason": name, "message": "", "observedGeneration": 3, "lastTransitionTime": *STARTED})
}

fn fill(mut object: Value, size: usize) -> Value {
    let one = condition("SomethingIsReady00", "True").to_string().len() + 1;
    let missing = size.saturating_sub(object.to_string().len()) / one;
    if missing > 0 {
        let present = object["status"]["conditions"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        object["status"]["conditions"] = (0..missing)
            .map(|at| condition(&format!("SomethingIsReady{at:02}"), "True"))
            .chain(present)
            .collect();
    }
    object
}

/// Writes the class and `clusters` clusters as one `List`, as `kubectl get` would.
pub fn dump(path: &Path, clusters: usize) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    let objects = [class()]
        .into_iter()
        .chain(class_templates())
        .chain((0..clusters).flat_map(|number| cluster(&namespace(number), number)));
    if path.extension().is_some_and(|ending| ending == "json") {
        write!(file, r#"{{"apiVersion":"v1","items":["#).unwrap();
        objects.enumerate().for_each(|(at, object)| {
            writeln!(file, "{}{object}", if at == 0 { "" } else { "," }).unwrap()
        });
        writeln!(file, r#"],"kind":"List"}}"#).unwrap();
    } else {
        writeln!(file, "apiVersion: v1\nitems:").unwrap();
        objects.for_each(|object| {
            write!(file, "{}", serde_saphyr::to_string(&[object]).unwrap()).unwrap()
        });
        writeln!(file, "kind: List").unwrap();
    }
    // Else the kernel writes it out during whatever is timed next.
    file.into_inner().unwrap().sync_all().unwrap();
}
