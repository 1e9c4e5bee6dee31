//! The traffic of real Cluster API controllers, played through the engine: events into the fleet,
//! reviews into the decision.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::loader::Request;
use super::{change, edit, facts, fleet, summary, user};
use crate::engine::change::{Change, FieldChange, Meaning, Write};
use crate::engine::decide::{Verdict, decide};
use crate::engine::fleet::{Fleet, View};
use crate::engine::model::ObjectId;
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::engine::profile::Paths;
use crate::engine::rollout::Activity;

const RECORDINGS: [&str; 4] = [
    "topology-upgrade",
    "template-rotation",
    "standalone-deployment",
    "deletion-mid-upgrade",
];
/// The one person in the recordings.
const PERSON: &str = "alice";

fn traces() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/traces")
}

/// The latest moment that `object` records.
fn latest_time(object: &Value) -> Option<Timestamp> {
    let times = Paths::parse("{metadata.creationTimestamp,status.conditions[].lastTransitionTime}")
        .unwrap();
    times
        .select(object)
        .iter()
        .filter_map(|time| time.as_str()?.parse().ok())
        .max()
}

#[derive(Default)]
struct Replay {
    fleet: Fleet,
    objects: BTreeMap<ObjectId, Value>,
    now: Timestamp,
}

impl Replay {
    /// Calls `each` after every line.
    fn run(name: &str, mut each: impl FnMut(&Self, &Value)) {
        let file = File::open(traces().join(format!("{name}.jsonl.gz"))).unwrap();
        let mut replay = Self::default();
        for line in BufReader::new(flate2::read::GzDecoder::new(file)).lines() {
            let line: Value = serde_json::from_str(&line.unwrap()).unwrap();
            if let Some(facts) = facts(&line["object"]) {
                assert_eq!(facts.unreadable, None, "{}", facts.id);
                replay.now = replay.now.max(latest_time(&line["object"]).unwrap());
                if line["event"] == "DELETED" {
                    replay.objects.remove(&facts.id);
                    replay.fleet.remove(&facts.id);
                } else {
                    replay
                        .objects
                        .insert(facts.id.clone(), line["object"].clone());
                    replay.fleet.insert(facts);
                }
            }
            each(&replay, &line);
        }
    }

    fn change(&self, request: &Value, name: &str) -> Option<Change> {
        let text = |value: &'_ Value| value.as_str().unwrap_or_default().to_owned();
        let (old, new) = (request["oldObject"].clone(), request["object"].clone());
        let change = match (
            text(&request["operation"]).as_str(),
            text(&request["subResource"]).as_str(),
        ) {
            (_, "status") => None,
            (_, "scale") => {
                let resource = text(&request["resource"]["resource"]);
                let kind = PolicySet::defaults()
                    .profiles()
                    .resource(&text(&request["resource"]["group"]), &resource)?;
                let id = self.fleet.identify(
                    kind,
                    &resource,
                    &text(&request["namespace"]),
                    &text(&request["name"]),
                );
                Some(Change::new(
                    kind,
                    user(name),
                    Write::Scale {
                        id,
                        old: &old,
                        new: &new,
                    },
                ))
            }
            ("CREATE", _) => change(&Request::Create(new), name),
            ("DELETE", _) => change(&Request::Delete(old), name),
            _ => change(&Request::Update { old, new }, name),
        };
        Some(change?.dry_run(request["dryRun"] == true))
    }

    fn decide(&self, change: &Change) -> crate::engine::decide::Decision {
        decide(change, &self.fleet, PolicySet::defaults(), self.now)
    }

    fn of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Value> {
        self.objects
            .values()
            .filter(move |object| object["kind"] == kind)
    }
}

#[test]
fn no_controller_is_refused_or_warned_even_under_another_name() {
    let mut judged = 0;
    for name in RECORDINGS {
        Replay::run(name, |replay, line| {
            let request = &line["review"]["request"];
            let Some(writer) = request["userInfo"]["username"]
                .as_str()
                .filter(|writer| *writer != PERSON)
            else {
                return;
            };
            // Installers move the platforms' controllers to other namespaces, but not Kubernetes' own.
            for writer in [writer.to_owned(), writer.replace(":cap", ":moved-cap")] {
                let Some(change) = replay.change(request, &writer) else {
                    continue;
                };
                let decision = replay.decide(&change);
                assert_eq!(
                    summary(&decision),
                    "allow",
                    "{name} at {}: {writer}: {}",
                    line["t"],
                    decision.denial()
                );
                judged += 1;
            }
        });
    }
    assert!(judged > 4000, "only {judged} reviews were judged");
}

#[test]
fn the_person_gets_the_verdicts_of_the_design() {
    let expected: [&[&str]; 4] = [
        &["Update Cluster spec.topology.version: allow"],
        &[
            "Update ClusterClass spec.workers.machineDeployments[worker].infrastructure.templateRef.name: allow",
            "Delete VSphereMachineTemplate: allow",
            "Update VSphereMachineTemplate: allow",
            "Update VSphereMachineTemplate spec.template.metadata.labels.tier: warn template-in-use",
            "Update Cluster: allow",
        ],
        &[
            "Update MachineDeployment spec.replicas: allow",
            "Scale MachineDeployment spec.replicas: allow",
            "Scale MachineDeployment spec.replicas: allow",
            "Update KubeadmControlPlane spec.version: allow",
            "Update MachineDeployment spec.template.spec.infrastructureRef.name spec.template.spec.version: allow",
            "Scale MachineDeployment spec.replicas: deny pool-upgrading",
            "Update KubeadmControlPlane spec.version: allow",
            "Update MachineDeployment spec.template.spec.infrastructureRef.name spec.template.spec.version: allow",
            "Update MachineDeployment spec.template.spec.infrastructureRef.name spec.template.spec.version: warn pool-upgrading",
        ],
        &[
            "Update Cluster spec.topology.version: allow",
            "Update Cluster spec.topology.workers.machineDeployments[md-1].replicas: warn cluster-upgrading",
            "Delete Cluster: warn deletes-machines",
        ],
    ];
    for (name, expected) in RECORDINGS.into_iter().zip(expected) {
        let mut verdicts = Vec::new();
        Replay::run(name, |replay, line| {
            let request = &line["review"]["request"];
            let Some(change) = replay
                .change(request, PERSON)
                .filter(|_| request["userInfo"]["username"] == PERSON)
            else {
                return;
            };
            let verdict = summary(&replay.decide(&change));
            if request["operation"] == "CREATE" {
                return assert_eq!(verdict, "allow", "creating {}", change.id);
            }
            let fields: String = change
                .fields
                .iter()
                .filter(|field| field.is_judged())
                .flat_map(|field| [" ".into(), field.path.to_string()])
                .collect();
            verdicts.push(format!(
                "{:?} {}{fields}: {verdict}",
                change.operation, change.id.kind.kind
            ));
        });
        assert_eq!(verdicts, expected, "{name}");
    }
}

/// What a pool must be told, worked out from the raw objects with none of the engine's code.
fn expectation(replay: &Replay, pool: &Value) -> Option<(Verdict, Verdict)> {
    let cluster = replay.of_kind("Cluster").next()?;
    if [cluster, pool]
        .iter()
        .any(|object| object["metadata"]["deletionTimestamp"].is_string())
    {
        return Some((Verdict::Allow, Verdict::Allow));
    }
    let differs = |label: &str, owner: &Value, version: &Value| {
        let mut machines = replay
            .of_kind("Machine")
            .filter(|machine| machine["metadata"]["labels"][label] == owner["metadata"]["name"]);
        machines.any(|machine| machine["spec"]["version"] != *version)
    };
    let (version, topology) = (
        &pool["spec"]["template"]["spec"]["version"],
        &cluster["spec"]["topology"]["version"],
    );
    let control_plane = replay.of_kind("KubeadmControlPlane").next()?;
    let control_plane_version = &control_plane["spec"]["version"];
    let control_plane_upgrades = differs(
        "cluster.x-k8s.io/control-plane-name",
        control_plane,
        control_plane_version,
    ) || control_plane["status"]["version"].is_string()
        && control_plane["status"]["version"] != *control_plane_version;
    let has = |object: &Value, condition: &str| {
        let path = Paths::parse(&format!("status.conditions[{condition}]")).unwrap();
        !path.select(object).is_empty()
    };
    let rolling = has(pool, "type=RollingOut,status=True")
        || replay.of_kind("Machine").any(|machine| {
            machine["metadata"]["labels"]["cluster.x-k8s.io/deployment-name"]
                == pool["metadata"]["name"]
                && machine["metadata"]["deletionTimestamp"].is_null()
                && has(machine, "type=UpToDate,status=False")
        });
    let mut conditions = cluster["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten();
    let cluster_says_so = control_plane["status"]["initialization"]["controlPlaneInitialized"]
        == true
        && conditions.any(|condition| condition["reason"] == "ClusterUpgrading");
    if differs("cluster.x-k8s.io/deployment-name", pool, version) {
        Some((Verdict::Deny, Verdict::Deny))
    } else if control_plane_upgrades || topology.is_string() && topology != version {
        Some((Verdict::Warn, Verdict::Deny))
    } else if pool["kind"] == "MachinePool"
        && (cluster_says_so
            || replay.of_kind("MachineDeployment").any(|other| {
                expectation(replay, other).is_some_and(|(_, verdict)| verdict == Verdict::Deny)
            }))
    {
        // It has no Machines, so it is judged by its cluster.
        Some((Verdict::Warn, Verdict::Deny))
    } else {
        Some((
            Verdict::Allow,
            if rolling {
                Verdict::Warn
            } else {
                Verdict::Allow
            },
        ))
    }
}

#[test]
fn every_pool_is_guarded_throughout_an_upgrade_and_at_no_other_time() {
    for name in RECORDINGS {
        let (mut denials, mut tried, mut story) = (0, 0, String::new());
        Replay::run(name, |replay, line| {
            story.push_str(line["mark"].as_str().unwrap_or_default());
            for pool in replay
                .of_kind("MachineDeployment")
                .chain(replay.of_kind("MachinePool"))
                .filter(|_| line["event"].is_string())
            {
                let Some(expected) = expectation(replay, pool) else {
                    continue;
                };
                let scale = replay
                    .decide(&edit(pool, "spec.replicas", json!(17)))
                    .verdict();
                let template = replay
                    .decide(&edit(
                        pool,
                        "spec.template.spec.infrastructureRef.name",
                        json!("other"),
                    ))
                    .verdict();
                assert_eq!(
                    (scale, template),
                    expected,
                    "{name} at {}: {}",
                    line["t"],
                    pool["metadata"]["name"]
                );
                assert!(
                    template != Verdict::Deny || story.contains("raises"),
                    "{name} at {}: refused before any upgrade",
                    line["t"]
                );
                denials += usize::from(template == Verdict::Deny);
                tried += 1;
            }
        });
        assert!(
            tried > 500 && (denials > 100) == (name != "template-rotation"),
            "{name}: {denials} of {tried}"
        );
    }
}

#[test]
fn each_snapshot_is_read_as_it_is_named() {
    use Activity::{Provisioning, Rolling, Scaling, Settled, Upgrading};
    let expected = BTreeMap::from([
        ("standalone-scaling", (Scaling, "edge-workers")),
        ("standalone-settled", (Settled, "")),
        ("standalone-stalled", (Upgrading, "edge-workers")),
        ("standalone-workers-behind", (Settled, "")),
        ("standalone-workers-upgrading", (Upgrading, "edge-workers")),
        (
            "topology-control-plane-upgrading",
            (Upgrading, "prod-dv66b"),
        ),
        (
            "topology-last-deployment-upgrading",
            (Upgrading, "prod-md-1"),
        ),
        ("topology-provisioning", (Provisioning, "")),
        ("topology-settled", (Settled, "")),
        ("topology-template-rollout", (Rolling, "prod-md-0")),
        ("topology-workers-upgrading", (Upgrading, "prod-md-0")),
    ]);
    let files: Vec<_> = std::fs::read_dir(traces().join("snapshots"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert_eq!(files.len(), expected.len());
    for file in files {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let list: Value = serde_saphyr::from_str(&std::fs::read_to_string(&file).unwrap()).unwrap();
        let objects = list["items"].as_array().unwrap();
        let (fleet, now) = (
            fleet(objects),
            objects.iter().filter_map(latest_time).max().unwrap(),
        );
        let read_at = |now| {
            let view = View::new(&fleet, PolicySet::defaults(), now);
            let cluster = view.cluster(view.clusters()[0]);
            (
                cluster.whole.activity,
                cluster.culprit().facts.id.name.clone(),
            )
        };
        let ((activity, culprit), (wanted, named)) = (read_at(now), expected[name]);
        assert!(
            activity == wanted && culprit.starts_with(named),
            "{name}: {activity}, by {culprit}"
        );
        // Left as it is for two hours, an upgrade stalls, and nothing else changes.
        assert_eq!(
            read_at(now + jiff::SignedDuration::from_hours(2)).0,
            if wanted == Upgrading {
                Activity::Stalled
            } else {
                wanted
            },
            "{name}"
        );
    }
}

/// Replays under a window that is closed throughout, as if it had been open for each refused edit.
#[test]
fn an_upgrade_that_began_in_a_window_finishes_after_it_has_closed() {
    let closed = json!({"windows": [{"schedule": "0 0 29 2 *", "duration": "1s"}]});
    let closed = json!({"apiVersion": GuardPolicy::API_VERSION, "spec": closed});
    let closed = PolicySet::new(
        Mode::Enforce,
        vec![GuardPolicy::read(&closed).unwrap().into()],
    );
    for name in ["topology-upgrade", "standalone-deployment"] {
        let (mut starts, mut passed, mut followers) = (Vec::new(), 0, 0);
        Replay::run(name, |replay, line| {
            let request = &line["review"]["request"];
            // Under other names, the controllers are judged as anybody is.
            let writer = request["userInfo"]["username"].as_str().unwrap_or_default();
            let writer = writer.replace(":cap", ":moved-cap");
            let Some(change) = replay.change(request, &writer) else {
                return;
            };
            let verdict = summary(&decide(&change, &replay.fleet, &closed, replay.now));
            if verdict.contains("outside-window") {
                starts.push(format!("{writer} {}", change.id.kind.kind));
            } else if starts.len() == 1 {
                let is_version = |field: &FieldChange| field.meaning == Meaning::Version;
                passed += 1;
                followers += usize::from(change.fields.iter().any(is_version));
            }
        });
        // Only the edits that begin an upgrade need the window. One recording has two upgrades.
        let expected: &[&str] = match name {
            "topology-upgrade" => &["alice Cluster"],
            _ => &["alice KubeadmControlPlane"; 2],
        };
        assert_eq!(starts, expected, "{name}");
        assert!(
            passed > 100 && followers > 0,
            "{name}: {passed}, {followers}"
        );
    }
}

#[test]
fn the_recorded_image_rollout_shows_progress_at_every_step_and_stalls_only_if_stopped() {
    let mut steps = Vec::new();
    Replay::run("template-rotation", |replay, _| {
        let at = |now| View::new(&replay.fleet, PolicySet::defaults(), now);
        let (view, later) = (
            at(replay.now),
            at(replay.now + jiff::SignedDuration::from_hours(2)),
        );
        for cluster in view.clusters() {
            let (state, stopped) = (view.cluster(cluster), later.cluster(cluster));
            for (pool, stopped) in state.pools.iter().zip(&stopped.pools) {
                assert!(!pool.is_stalled(), "{}", pool.facts.id);
                if pool.activity == Activity::Rolling {
                    assert!(pool.progress.started.is_some(), "{}", pool.facts.id);
                    assert!(stopped.is_stalled() && !stopped.activity.is_mid_upgrade());
                    let done = pool.progress.done.expect("a count of nodes");
                    steps.extend(pool.facts.id.name.contains("md-0").then_some(done));
                }
            }
            assert_eq!(
                stopped.whole.is_stalled(),
                state.whole.activity == Activity::Rolling
            );
        }
    });
    steps.dedup();
    // The recording rolls the pool twice. Its machines are marked as outdated one after the other.
    let rollout = [(1, 2), (0, 2), (1, 2), (2, 2)];
    assert_eq!(steps, [rollout, rollout].concat());
}
