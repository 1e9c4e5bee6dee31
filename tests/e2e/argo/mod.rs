//! A fleet under real Argo CD, with the manual's settings and no human but for the commits.

mod controllers;
mod servers;

use std::thread::sleep;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::*;
use controllers::{Controllers, History, INFRASTRUCTURE, deployment};
use servers::{Argo, in_own_network, is_refused, is_synced, recipe};

const STAGES: [&str; 3] = ["dev", "staging", "production"];
const LIMIT: usize = 2;
/// Several times Argo CD's retry interval here, which is 4 seconds.
const SOAK: SignedDuration = SignedDuration::from_secs(20);
const OLD: &str = "v1.32.8";
const NEW: &str = "v1.33.4";

/// The fields are in the order in which they have to stop.
struct Fleet {
    argo: Argo,
    controllers: Controllers,
    names: Vec<String>,
    kubectl: Kubectl,
    guard: Guard,
    _cluster: Cluster,
}

fn template(name: &str, image: &str) -> Value {
    let mut template = recipe(1);
    let rest = json!({
        "apiVersion": INFRASTRUCTURE, "kind": "VSphereMachineTemplate", "metadata": {"name": name},
        "spec": {"template": {"spec": {"template": image}}},
    });
    json_patch::merge(&mut template, &rest);
    template
}

/// The ClusterClass `standard`, with its templates.
fn class() -> Vec<Value> {
    let empty = |group: &str, kind: &str| {
        json!({"apiVersion": format!("{group}.cluster.x-k8s.io/v1beta2"), "kind": kind,
            "metadata": {"name": "standard"}, "spec": {"template": {"spec": {}}}})
    };
    let mut objects = vec![
        empty("infrastructure", "VSphereClusterTemplate"),
        empty("controlplane", "KubeadmControlPlaneTemplate"),
        empty("bootstrap", "KubeadmConfigTemplate"),
        template("control-plane", "ubuntu"),
        template("worker", "ubuntu"),
    ];
    let named = |index: usize| {
        let object = &objects[index];
        json!({"templateRef": {"apiVersion": object["apiVersion"], "kind": object["kind"], "name": object["metadata"]["name"]}})
    };
    objects.push(json!({
        "apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "metadata": {"name": "standard"},
        "spec": {
            "infrastructure": named(0),
            "controlPlane": {"templateRef": named(1)["templateRef"], "machineInfrastructure": named(3)},
            "workers": {"machineDeployments": [{"class": "general", "bootstrap": named(2), "infrastructure": named(4)}]},
        },
    }));
    objects
}

fn stage_of(cluster: &str) -> &str {
    cluster.split('-').next().unwrap()
}

fn topology(name: &str, version: &str, class: &str) -> Vec<Value> {
    vec![json!({
        "apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster",
        "metadata": {"name": name, "labels": {"stage": stage_of(name)}},
        "spec": {
            "controlPlaneRef": {"apiGroup": "controlplane.cluster.x-k8s.io", "kind": "KubeadmControlPlane", "name": name},
            "topology": {"classRef": {"name": class}, "version": version,
                "workers": {"machineDeployments": [{"name": "workers", "class": "general", "replicas": 1}]}},
        },
    })]
}

/// A cluster with no class, whose pool's template is named after its image.
fn standalone(name: &str, image: &str) -> Vec<Value> {
    let template_name = format!("{name}-{image}");
    vec![
        json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "metadata": {"name": name}, "spec": {}}),
        template(&template_name, image),
        deployment(name, OLD, &template_name),
    ]
}

impl Fleet {
    /// `size` clusters, three to a stage, each with an Application of its own, all settled.
    fn start(size: usize, annotations: Value, objects: impl Fn(&str) -> Vec<Value>) -> Self {
        let cluster = Cluster::builder().crds("cluster.x-k8s.io").start();
        cluster.install("manifests");
        let kubectl = cluster.namespace("fleet");
        let names = (0..size).map(|index| format!("{}-{}", STAGES[index / 3], index % 3 + 1));
        let mut fleet = Self {
            guard: cluster.guard(&[]),
            argo: Argo::start(&cluster),
            controllers: Controllers::new(&kubectl),
            names: names.collect(),
            kubectl,
            _cluster: cluster,
        };
        fleet.argo.commit([("class".to_owned(), class())]);
        let revision = fleet.commit(objects);
        fleet.argo.add_application("class", json!({}));
        for name in &fleet.names {
            fleet.argo.add_application(name, annotations.clone());
        }
        fleet.converge(&revision, &format!("{OLD} ubuntu"));
        fleet.controllers.history = History::default();
        fleet.set_policy(
            "fleet",
            json!({"limits": {"clustersAtOnce": LIMIT}, "stalledAfter": "20s"}),
        );
        fleet
    }

    fn in_stages() -> Self {
        let fleet = Self::start(9, json!({}), |name| topology(name, OLD, "standard"));
        for (index, stage) in STAGES.into_iter().enumerate() {
            let mut spec = json!({"scope": {"clusterLabels": {"stage": stage}}});
            if index > 0 {
                spec["after"] = json!({"policy": STAGES[index - 1], "soak": format!("{SOAK:#}")});
            }
            fleet.set_policy(stage, spec);
        }
        fleet
    }

    /// Returns once the guard has taken it in.
    fn set_policy(&self, name: &str, spec: Value) {
        let stored = self.kubectl.store(json!({
            "apiVersion": "upgrade-guard.dev/v1alpha1", "kind": "GuardPolicy",
            "metadata": {"name": name}, "spec": spec,
        }));
        until("the policy's status", || {
            let policy = self
                .kubectl
                .request("GET", &self.kubectl.path(&stored), &Value::Null);
            policy.ok()["status"]["observedGeneration"] == stored["metadata"]["generation"]
        });
    }

    /// One commit for every cluster.
    fn commit(&self, objects: impl Fn(&str) -> Vec<Value>) -> String {
        (self.argo).commit(self.names.iter().map(|name| (name.clone(), objects(name))))
    }

    /// Runs the controllers until `is_done`.
    #[track_caller]
    fn run_until(&mut self, what: &str, mut is_done: impl FnMut(&Self) -> bool) {
        let began = Instant::now();
        loop {
            self.controllers.step();
            if is_done(self) {
                return eprintln!("{what}: after {:.0?}", began.elapsed());
            }
            if began.elapsed() > Duration::from_secs(420) {
                for (name, status) in self.argo.applications() {
                    let (sync, operation) = (&status["sync"]["status"], &status["operationState"]);
                    eprintln!(
                        "{name}: {sync} {} {}",
                        operation["message"], status["conditions"]
                    );
                }
                let status = self.kubectl.binary().args(["status", "-A"]).run().stdout;
                panic!(
                    "gave up on {what}: {:#?}\n{status}",
                    self.controllers.history
                );
            }
            sleep(Duration::from_millis(700));
        }
    }

    fn run_for(&mut self, length: SignedDuration) {
        let end = Timestamp::now() + length;
        self.run_until("a wait", |_| Timestamp::now() > end);
    }

    /// Until every Application is synced to `revision`, and every cluster has settled with `runs`.
    #[track_caller]
    fn converge(&mut self, revision: &str, runs: &str) {
        self.run_until(runs, |fleet| {
            let running = fleet.controllers.running();
            let has_arrived = |name| running.get(name).is_some_and(|all| all.contains(runs));
            fleet.controllers.history.busy.is_empty()
                && fleet.names.iter().all(has_arrived)
                && (fleet.argo.applications().iter()).all(|(_, status)| is_synced(status, revision))
        });
    }

    fn await_stalls(&mut self, count: usize) {
        self.run_until("the stall", |fleet| {
            let stalled = ["activity=\"stalled\""];
            fleet.guard.metric("upgrade_guard_upgrades", &stalled) >= count as f64
        });
    }

    /// After more than a soak, the six clusters of the later stages are still refused.
    #[track_caller]
    fn assert_later_stages_wait(&mut self, revision: &str) {
        self.run_for(SOAK + SignedDuration::from_secs(10));
        self.run_until("the refusals", |fleet| {
            let applications = fleet.argo.applications().into_iter();
            applications
                .filter(|(_, status)| is_refused(status, revision, "not-proven"))
                .count()
                == 6
        });
        let started = &self.controllers.history.started;
        assert!(
            started.keys().all(|name| stage_of(name) == "dev"),
            "{started:#?}"
        );
    }

    #[track_caller]
    fn assert_rolled_in_order(&self) {
        let history = &self.controllers.history;
        assert_eq!(
            (history.most_busy, history.started.len()),
            (LIMIT, 9),
            "{history:#?}"
        );
        for pair in STAGES.windows(2) {
            let ends = history
                .ended
                .iter()
                .filter(|(name, _)| stage_of(name) == pair[0]);
            let starts = history
                .started
                .iter()
                .filter(|(name, _)| stage_of(name) == pair[1]);
            let last_end = ends.map(|(_, time)| *time).max().unwrap();
            let first_start = starts.map(|(_, time)| *time).min().unwrap();
            assert!(first_start >= last_end + SOAK, "{pair:?}: {history:#?}");
        }
    }

    /// Copies the class with `rotate`, and commits the copy and every cluster's move to it.
    fn commit_image(&self, image: &str, classes: &mut Vec<Value>) -> String {
        let mut rotate = self.kubectl.binary();
        rotate.args([
            "rotate", "-n", "fleet", "-f", "-", "-l", "stage", "-o", "json",
        ]);
        let made = rotate
            .run_with(&template("worker", image).to_string())
            .json();
        classes.extend([made["templates"][0].clone(), made["classes"][0].clone()]);
        let copy = made["classes"][0]["metadata"]["name"].as_str().unwrap();
        let clusters = self
            .names
            .iter()
            .map(|name| (name.clone(), topology(name, OLD, copy)));
        self.argo
            .commit(clusters.chain([("class".to_owned(), classes.clone())]))
    }
}

#[test]
#[ignore = "long; needs Argo CD"]
fn long_one_commit_takes_three_stages_through_a_minor_in_order() {
    in_own_network(
        "long_one_commit_takes_three_stages_through_a_minor_in_order",
        || {
            let mut fleet = Fleet::in_stages();
            let revision = fleet.commit(|name| topology(name, NEW, "standard"));
            fleet.converge(&revision, &format!("{NEW} ubuntu"));
            fleet.assert_rolled_in_order();
        },
    );
}

#[test]
#[ignore = "long; needs Argo CD"]
fn long_a_stall_in_the_first_stage_stops_the_others_until_its_fix() {
    in_own_network(
        "long_a_stall_in_the_first_stage_stops_the_others_until_its_fix",
        || {
            let mut fleet = Fleet::in_stages();
            fleet.controllers.bad_release = Some(("dev-2", NEW));
            let revision = fleet.commit(|name| topology(name, NEW, "standard"));
            fleet.await_stalls(1);
            fleet.run_until("the rest of the stage", |fleet| {
                fleet.controllers.history.ended.len() == 2
            });
            fleet.assert_later_stages_wait(&revision);

            // Cluster API takes another version in mid-upgrade only with this annotation.
            let unchecked =
                json!({"unsafe.topology.cluster.x-k8s.io/disable-update-version-check": ""});
            let revision = fleet.commit(|name| {
                let mut objects = topology(name, "v1.33.5", "standard");
                if name == "dev-2" {
                    objects[0]["metadata"]["annotations"] = unchecked.clone();
                }
                objects
            });
            fleet.converge(&revision, "v1.33.5 ubuntu");
            fleet.assert_rolled_in_order();
        },
    );
}

#[test]
#[ignore = "long; needs Argo CD"]
fn long_a_bad_image_in_a_rotated_class_stays_in_the_first_stage() {
    in_own_network(
        "long_a_bad_image_in_a_rotated_class_stays_in_the_first_stage",
        || {
            let (mut fleet, mut classes) = (Fleet::in_stages(), class());
            let revision = fleet.commit_image("broken", &mut classes);
            fleet.await_stalls(LIMIT);
            fleet.assert_later_stages_wait(&revision);

            let revision = fleet.commit_image("fixed", &mut classes);
            fleet.converge(&revision, &format!("{OLD} fixed"));
            fleet.assert_rolled_in_order();
        },
    );
}

/// At every step, the controllers also check that no pool has lost its template.
#[test]
#[ignore = "long; needs Argo CD"]
fn long_the_fix_lands_when_a_bad_image_has_taken_every_slot() {
    in_own_network(
        "long_the_fix_lands_when_a_bad_image_has_taken_every_slot",
        || {
            let mut fleet = Fleet::start(5, json!({}), |name| standalone(name, "ubuntu"));
            let revision = fleet.commit(|name| standalone(name, "broken"));
            fleet.await_stalls(LIMIT);
            fleet.run_until("the refusals", |fleet| {
                let applications = fleet.argo.applications().into_iter();
                applications
                    .filter(|(_, status)| is_refused(status, &revision, "too-many-rollouts"))
                    .count()
                    == 3
            });

            let revision = fleet.commit(|name| standalone(name, "fixed"));
            fleet.converge(&revision, &format!("{OLD} fixed"));
            assert_eq!(fleet.controllers.history.most_busy, LIMIT);
        },
    );
}

#[test]
#[ignore = "needs Argo CD"]
fn server_side_diff_shows_a_frozen_commit_as_out_of_sync_until_it_lands() {
    in_own_network(
        "server_side_diff_shows_a_frozen_commit_as_out_of_sync_until_it_lands",
        || {
            let diff = json!({"argocd.argoproj.io/compare-options": "ServerSideDiff=true"});
            let mut fleet = Fleet::start(1, diff, |name| topology(name, OLD, "standard"));
            let until = Timestamp::now() + SignedDuration::from_hours(1);
            fleet.set_policy("freeze", json!({"freezes": [{"until": until}]}));
            let revision = fleet.commit(|name| topology(name, NEW, "standard"));

            // The false Synced came with the periodic comparison after a refused one.
            let (mut comparisons, mut was_refused) = (std::collections::BTreeSet::new(), false);
            fleet.run_until("three comparisons", |fleet| {
                let (_, status) = fleet.argo.applications().remove(1);
                assert!(!is_synced(&status, &revision), "{status:#}");
                if status["sync"]["revision"] == revision {
                    comparisons.insert(status["reconciledAt"].to_string());
                }
                was_refused |= is_refused(&status, &revision, "change-freeze");
                was_refused && comparisons.len() >= 3
            });
            assert!(fleet.controllers.history.started.is_empty());

            fleet.set_policy("freeze", json!({}));
            fleet.converge(&revision, &format!("{NEW} ubuntu"));
        },
    );
}
