//! A steady stream of edits whose right verdicts are known, and the count of what they got.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

use crate::support::{CONTROLLER, Kubectl, Reply, fixtures, objects};

const OLD: &str = "4.15.14";
const NEW: &str = "4.15.33";
const PAUSE: Duration = Duration::from_millis(50);
/// A refusal rests on the cache, so it may outlive its upgrade by the watch's lag, but not by this.
const WATCH_LAG: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub right: usize,
    /// Verdicts, right or not, that came with the warning that the cache may be out of date.
    pub flagged: usize,
    pub warnings: BTreeSet<String>,
    /// Wrong verdicts with no such warning.
    pub wrong: Vec<String>,
    /// The API server could not call the guard.
    pub failed: Vec<String>,
    /// The API server itself was down or starting.
    pub unserved: Vec<String>,
    /// Upgrades that started and ended since anything but a right verdict.
    pub clean_upgrades: usize,
}

impl Tally {
    pub fn edits(&self) -> usize {
        self.right + self.flagged + self.wrong.len() + self.failed.len()
    }

    /// `denied_by` is the rule that should refuse the edit. Returns whether all was well.
    fn count(&mut self, reply: &Reply, denied_by: Option<&str>) -> bool {
        let is_verdict = reply.succeeded() || reply.message().contains("denied the request");
        let note = || {
            format!(
                "expected {denied_by:?}, got {} {:?} {:?}",
                reply.code,
                reply.message(),
                reply.warnings
            )
        };
        if reply.message().contains("failed calling webhook") {
            self.failed.push(note());
        } else if !is_verdict {
            self.unserved.push(note());
        } else if is_flagged(reply) {
            self.flagged += 1;
            self.warnings.extend(reply.warnings.iter().cloned());
        } else if denied_by.map_or(reply.succeeded(), |rule| reply.is_denied(rule)) {
            self.right += 1;
            return true;
        } else {
            self.wrong.push(note());
        }
        self.clean_upgrades = 0;
        false
    }
}

fn is_flagged(reply: &Reply) -> bool {
    reply
        .warnings
        .iter()
        .any(|warning| warning.contains("may be stale"))
}

#[derive(Default)]
struct Shared {
    tally: Mutex<Tally>,
    upgrading: Mutex<()>,
    stopped: AtomicBool,
}

pub struct Traffic {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

impl Traffic {
    pub fn start(cluster: &Kubectl) -> Self {
        let shared = Arc::new(Shared::default());
        let repeat = |mut step: Box<dyn FnMut(&Shared) + Send>| {
            let shared = shared.clone();
            thread::spawn(move || {
                while !shared.stopped.load(Relaxed) {
                    step(&shared);
                    thread::sleep(PAUSE);
                }
            })
        };
        let (good, bad) = (
            Pool::new(cluster, "settled", NEW, NEW),
            Pool::new(cluster, "upgrading", NEW, OLD),
        );
        let moving = Pool::new(cluster, "moving", OLD, OLD);
        let threads = vec![
            repeat(Box::new(move |shared| good.scale(shared, None))),
            repeat(Box::new(move |shared| {
                bad.scale(shared, Some("pool-upgrading"))
            })),
            repeat(Box::new(move |shared| moving.upgrade_its_cluster(shared))),
        ];
        Self { shared, threads }
    }

    pub fn tally(&self) -> Tally {
        self.shared.tally.lock().clone()
    }

    pub fn take(&self) -> Tally {
        std::mem::take(&mut self.shared.tally.lock())
    }

    /// No control plane upgrades while this is kept.
    pub fn hold_upgrades(&self) -> MutexGuard<'_, ()> {
        self.shared.upgrading.lock()
    }
}

impl Drop for Traffic {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Relaxed);
        self.threads
            .drain(..)
            .for_each(|thread| drop(thread.join()));
    }
}

/// A NodePool and its HostedCluster, in a namespace of their own.
struct Pool {
    ns: Kubectl,
    path: String,
    hosted_clusters: String,
}

impl Pool {
    fn new(cluster: &Kubectl, namespace: &str, asks: &str, runs: &str) -> Self {
        let ns = cluster.namespace(namespace);
        let fleet = fixtures::hosted(asks, asks, runs);
        ns.load(&fleet);
        let fleet = objects(&fleet);
        Self {
            path: ns.path(&fleet[1]) + "?dryRun=All",
            hosted_clusters: ns.collection(&fleet[0]),
            ns,
        }
    }

    fn scale(&self, shared: &Shared, denied_by: Option<&str>) {
        let reply = self
            .ns
            .request("PATCH", &self.path, &json!({"spec": {"replicas": 4}}));
        shared.tally.lock().count(&reply, denied_by);
    }

    /// Starts and ends an upgrade of the control plane. The pool's review shows neither, so these
    /// verdicts are the ones that a stale cache gets wrong.
    fn upgrade_its_cluster(&self, shared: &Shared) {
        let _upgrading = shared.upgrading.lock();
        let change = json!({"spec": {"platform": {"aws": {"instanceType": "m7i.2xlarge"}}}});
        let edit = || self.ns.request("PATCH", &self.path, &change);
        if !self.ask_for(NEW) {
            return;
        }
        let reply = edit();
        let refused = shared.tally.lock().count(&reply, Some("cluster-upgrading"));
        // Long enough for the watches to see the upgrade, so that its end is news too.
        thread::sleep(PAUSE);
        if !self.ask_for(OLD) {
            return;
        }
        let ended = Instant::now();
        let mut reply = edit();
        while reply.is_denied("cluster-upgrading")
            && !is_flagged(&reply)
            && ended.elapsed() < WATCH_LAG
        {
            thread::sleep(PAUSE);
            reply = edit();
        }
        let mut tally = shared.tally.lock();
        if tally.count(&reply, None) && refused {
            tally.clean_upgrades += 1;
        }
    }

    /// Sets the control plane's version as a controller, first restoring it if it went with its CRD.
    fn ask_for(&self, version: &str) -> bool {
        let controller = self.ns.as_user(CONTROLLER);
        let path = format!("{}/prod", self.hosted_clusters);
        let release = json!({"spec": {"release": {"image": fixtures::release_image(version)}}});
        let reply = controller.request("PATCH", &path, &release);
        if reply.code == 404 || (reply.succeeded() && reply.body["status"].is_null()) {
            let settled: Value = objects(&fixtures::hosted_cluster(OLD, OLD)).remove(0);
            controller.request("POST", &self.hosted_clusters, &settled);
            controller.request(
                "PATCH",
                &format!("{path}/status"),
                &json!({"status": settled["status"]}),
            );
            return false;
        }
        reply.succeeded()
    }
}
