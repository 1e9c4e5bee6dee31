//! What ten times the size costs, in each direction in which a fleet can grow.

use std::process::Stdio;
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::{Scratch, binary};
use crate::{fleet, median, ratio};

type Shape = fn(usize) -> Vec<Value>;

pub fn run() {
    let shapes: [(&str, usize, Shape); 4] = [
        ("pools in one topology", 500, many_pools),
        ("Machines in one pool", 10_000, many_machines),
        (
            "clusters, with 5 Nodes and requests for each",
            1000,
            with_nodes,
        ),
        ("clusters, with a policy for each", 1000, with_policies),
    ];
    let scratch = Scratch::new();
    let mut cluster = one_cluster().swap_remove(0);
    cluster["spec"]["topology"]["version"] = "v1.34.2".into();
    let edit = scratch.write("edit.json", cluster.to_string());
    let check = ["check", "-f", edit.to_str().unwrap()];
    let page = scratch.path("page.html");
    let with_page = ["status", "-A", "--page", page.to_str().unwrap()];
    let its_members = "cluster.x-k8s.io/cluster-name=cluster-00000";
    for (what, size, shape) in shapes {
        let states = [size / 10, size].map(|size| {
            let list = json!({"apiVersion": "v1", "kind": "List", "items": shape(size)});
            scratch.write(&format!("{size}.json"), list.to_string())
        });
        for (command, code) in [
            (&["status", "-A"][..], 0),
            (&with_page, 0),
            (&["audit", "-A"], 0),
            (&check, 1),
            (&["wait", "-A", "-l", its_members], 1),
        ] {
            let [small, large] = states.each_ref().map(|state| {
                let time = |_| {
                    let mut program = binary();
                    program.args(command).arg("--state").arg(state);
                    let started = Instant::now();
                    program.stdout(Stdio::null()).stderr(Stdio::null());
                    let status = program.status().unwrap();
                    assert_eq!(status.code(), Some(code), "{program:?}");
                    started.elapsed().as_secs_f64() * 1000.0
                };
                median((0..5).map(time).collect())
            });
            let flag = if command == with_page { " --page" } else { "" };
            let measure = format!("`{}{flag}` with {size} {what}", command[0]);
            ratio(&measure, "ms", large, ("a tenth", small), Some(12.0));
        }
    }
}

/// It is in mid-upgrade.
fn one_cluster() -> Vec<Value> {
    fleet::cluster(&fleet::namespace(0), 0)
}

fn many_pools(pools: usize) -> Vec<Value> {
    let mut objects = one_cluster();
    for number in 2..pools {
        let (entry, name) = (format!("md-{number}"), format!("pool-{number}"));
        let entries = &mut objects[0]["spec"]["topology"]["workers"]["machineDeployments"];
        let entries = entries.as_array_mut().unwrap();
        entries.push(json!({"name": entry, "class": "worker", "replicas": 5}));
        let (mut pool, mut machine) = (
            objects[fleet::POOL].clone(),
            objects[fleet::MACHINE].clone(),
        );
        pool["metadata"]["name"] = name.clone().into();
        pool["metadata"]["labels"]["topology.cluster.x-k8s.io/deployment-name"] = entry.into();
        machine["metadata"]["name"] = name.clone().into();
        machine["metadata"]["labels"]["cluster.x-k8s.io/deployment-name"] = name.into();
        objects.extend([pool, machine]);
    }
    objects
}

fn many_machines(machines: usize) -> Vec<Value> {
    let mut objects = one_cluster();
    for number in 0..machines {
        let mut machine = objects[fleet::MACHINE + number % 5].clone();
        // Out of order, as their random names are.
        machine["metadata"]["name"] = format!("machine-{}", number * 7919 % machines).into();
        objects.push(machine);
    }
    objects
}

/// Only the first, which `check` edits, has pools, so that reading does not hide the rest.
fn clusters(count: usize, beside: impl Fn(usize) -> Vec<Value>) -> Vec<Value> {
    let each = |number| {
        let mut objects = fleet::cluster(&fleet::namespace(number), number);
        if number > 0 {
            objects.truncate(fleet::POOL);
        }
        objects.into_iter().chain(beside(number))
    };
    (0..count).flat_map(each).collect()
}

fn with_nodes(count: usize) -> Vec<Value> {
    clusters(count, |number| {
        let node = |index| {
            let name = format!("node-{number}-{index}");
            [
                json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name},
                    "status": {"nodeInfo": {"kubeletVersion": "v1.33.4"}, "conditions": [{"type": "Ready", "status": "True"}]}}),
                json!({"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": {"name": name},
                    "spec": {"signerName": "kubernetes.io/kubelet-serving", "username": format!("system:node:{name}")}}),
            ]
        };
        (0..5).flat_map(node).collect()
    })
}

fn with_policies(count: usize) -> Vec<Value> {
    clusters(count, |number| vec![fleet::policy(number)])
}
