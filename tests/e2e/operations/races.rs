//! No window: an edit sent right behind the write that starts an upgrade is refused, on either
//! replica, whether or not its watch has caught up.

use std::thread;

use serde_json::{Value, json};

use crate::support::{CONTROLLER, Cluster, Generation, Kubectl, eventually, fixtures, objects};

#[test]
fn no_edit_slips_in_behind_the_start_of_an_upgrade() {
    run(120);
}

#[test]
#[ignore = "takes a minute"]
fn long_races() {
    run(1200);
}

/// A patch to the one object of a kind, or to its subresource.
struct Edit {
    kind: &'static str,
    subresource: &'static str,
    patch: Value,
}

struct Race {
    fleet: String,
    /// Given the version to ask for.
    start: fn(&str) -> Edit,
    versions: (&'static str, &'static str),
    follow: Edit,
    denied_by: &'static str,
}

fn edit(kind: &'static str, spec: Value) -> Edit {
    Edit {
        kind,
        subresource: "",
        patch: json!({"spec": spec}),
    }
}

fn scale(kind: &'static str) -> Edit {
    Edit {
        subresource: "/scale",
        ..edit(kind, json!({"replicas": 5}))
    }
}

fn release(version: &str) -> Value {
    json!({"release": {"image": fixtures::release_image(version)}})
}

/// In none of these does the second review hold the write that started the upgrade.
fn races() -> [Race; 6] {
    let (openshift, kubernetes) = (("4.15.14", "4.15.33"), ("v1.33.1", "v1.33.2"));
    let settled = (kubernetes.0, kubernetes.0);
    [
        Race {
            fleet: fixtures::hosted(openshift.0, openshift.0, openshift.0),
            start: |version| edit("HostedCluster", release(version)),
            versions: openshift,
            follow: edit(
                "NodePool",
                json!({"platform": {"aws": {"instanceType": "m7i.2xlarge"}}}),
            ),
            denied_by: "cluster-upgrading",
        },
        Race {
            fleet: fixtures::hosted(openshift.1, openshift.0, openshift.0),
            start: |version| edit("NodePool", release(version)),
            versions: openshift,
            follow: scale("NodePool"),
            denied_by: "pool-upgrading",
        },
        Race {
            fleet: Generation::V1beta2.standalone(settled, settled),
            start: |version| edit("KubeadmControlPlane", json!({"version": version})),
            versions: kubernetes,
            follow: edit(
                "MachineDeployment",
                json!({"template": {"spec": {"infrastructureRef": {"name": "large"}}}}),
            ),
            denied_by: "cluster-upgrading",
        },
        Race {
            fleet: Generation::V1beta2.standalone((kubernetes.1, kubernetes.1), settled),
            start: |version| {
                edit(
                    "MachineDeployment",
                    json!({"template": {"spec": {"version": version}}}),
                )
            },
            versions: kubernetes,
            follow: scale("MachineDeployment"),
            denied_by: "pool-upgrading",
        },
        class_race(1, kubernetes),
        // So many are read with one list.
        class_race(20, kubernetes),
    ]
}

fn class_race(clusters: usize, versions: (&'static str, &'static str)) -> Race {
    let version = versions.0;
    let class = |template: &str| {
        let reference = json!({"apiVersion": "controlplane.cluster.x-k8s.io/v1beta2", "kind": "KubeadmControlPlaneTemplate", "name": template});
        json!({"controlPlane": {"templateRef": reference}})
    };
    let mut fleet = format!(
        "---\n{}",
        json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "metadata": {"name": "standard"}, "spec": class("old")})
    );
    for number in 0..clusters {
        fleet += &format!(
            "
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {{name: c{number}}}
spec:
  controlPlaneRef: {{apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: c{number}}}
  topology: {{classRef: {{name: standard}}, version: {version}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {{name: c{number}}}
spec: {{version: {version}, replicas: 1}}
status: {{version: {version}, replicas: 1, initialization: {{controlPlaneInitialized: true}}}}
"
        );
    }
    Race {
        fleet,
        start: |version| edit("Cluster", json!({"topology": {"version": version}})),
        versions,
        follow: edit("ClusterClass", class("new")),
        denied_by: "class-in-use",
    }
}

fn run(pairs: usize) {
    let cluster = Cluster::builder().start();
    cluster.install("manifests");
    let replicas = [cluster.guard(&[]), cluster.guard(&[])];
    // Routed by entry, since a balancer may leave all kept-alive connections with one replica.
    // One replica sees each upgrade start, and the other sees the `/scale` behind it.
    for (for_spec, for_the_rest) in [(0, 1), (1, 0)] {
        cluster.route_webhooks(|entry| match entry {
            "spec.upgrade-guard.dev" => replicas[for_spec].port,
            _ => replicas[for_the_rest].port,
        });
        thread::scope(|scope| {
            for (index, race) in races().into_iter().enumerate() {
                let ns = cluster.namespace(&format!("race-{for_spec}-{index}"));
                scope.spawn(move || race.run(&ns, pairs / 12));
            }
        });
    }
    let refusals = replicas.map(|replica| {
        replica.metric(
            "upgrade_guard_decisions_total",
            &[r#"verdict="deny""#, r#"dry_run="false""#],
        )
    });
    eprintln!("{pairs} pairs, none got through; refusals by replica: {refusals:?}");
    assert!(
        refusals.iter().all(|count| *count > 0.0),
        "one replica got no calls"
    );
}

impl Race {
    fn run(&self, ns: &Kubectl, pairs: usize) {
        ns.load(&self.fleet);
        let fleet = objects(&self.fleet);
        let send = |user: &Kubectl, edit: &Edit, query: &str| {
            let object = fleet
                .iter()
                .find(|object| object["kind"] == edit.kind)
                .unwrap();
            user.request(
                "PATCH",
                &format!("{}{}{query}", ns.path(object), edit.subresource),
                &edit.patch,
            )
        };
        for _ in 0..pairs {
            eventually("the edit to pass while nothing upgrades", || {
                let reply = send(ns, &self.follow, "?dryRun=All");
                reply.succeeded().then_some(()).ok_or(reply)
            });
            eventually("the upgrade to start", || {
                let reply = send(ns, &(self.start)(self.versions.1), "");
                reply.succeeded().then_some(()).ok_or(reply)
            });
            let reply = send(ns, &self.follow, "");
            assert!(reply.is_denied(self.denied_by), "{reply:#?}");
            send(&ns.as_user(CONTROLLER), &(self.start)(self.versions.0), "").ok();
        }
    }
}
