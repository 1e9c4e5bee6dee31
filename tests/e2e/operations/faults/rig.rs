//! Two replicas behind the balancer of a real API server, under traffic, and what a fault costs.

use data_encoding::BASE64;
use nix::sys::signal::Signal;
use serde_json::Value;

use super::traffic::{Tally, Traffic};
use crate::operations::client::Client;
use crate::support::{Cluster, Guard, eventually, until};

pub const SECRET: &str = "/api/v1/namespaces/upgrade-guard/secrets/upgrade-guard-tls";
pub const CONFIGURATIONS: [&str; 2] = [
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/upgrade-guard",
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/upgrade-guard",
];

pub struct Rig {
    pub traffic: Traffic,
    pub replicas: Vec<Guard>,
    pub cluster: Cluster,
    rows: Vec<Row>,
}

/// What a fault may cost.
#[derive(Clone, Copy, PartialEq)]
pub enum Bar {
    /// Every edit gets its right verdict, with no warning.
    Unnoticed,
    /// Calls may fail, but no verdict is wrong without the warning.
    NeverSilentlyWrong,
}

struct Row {
    fault: String,
    bar: Bar,
    tally: Tally,
    failed_open: usize,
}

impl Rig {
    /// The replicas start together, with no Secret.
    pub fn start() -> Self {
        let cluster = Cluster::builder().crds("hypershift").start();
        cluster.install("manifests");
        let replicas = [spawn(&cluster, &[]), spawn(&cluster, &[])]
            .map(Guard::ready)
            .into();
        cluster.await_webhooks();
        let rig = Self {
            traffic: Traffic::start(&cluster),
            replicas,
            cluster,
            rows: Vec::new(),
        };
        rig.await_recovery();
        rig
    }

    /// Runs one fault, waits until all is well again, and notes what the traffic saw meanwhile.
    /// `fault` returns its own description.
    pub fn measure(&mut self, bar: Bar, fault: impl FnOnce(&mut Self) -> String) {
        self.traffic.take();
        let failed_open_before = self.cluster.calls_failed_open();
        let fault = fault(self);
        self.await_recovery();
        // A restarted API server counts from zero again.
        let failed_open = self.cluster.calls_failed_open();
        let failed_open = failed_open
            .checked_sub(failed_open_before)
            .unwrap_or(failed_open);
        self.rows.push(Row {
            fault,
            bar,
            tally: self.traffic.take(),
            failed_open,
        });
    }

    /// Prints the table, and fails the test if a row is under its bar.
    pub fn report(&self) {
        eprintln!(
            "| Fault | Edits | Failed calls | Verdicts with the warning | Wrong without it |"
        );
        eprintln!("|---|--:|--:|--:|--:|");
        for Row {
            fault,
            tally,
            failed_open,
            ..
        } in &self.rows
        {
            let (failed, wrong) = (tally.failed.len() + failed_open, tally.wrong.len());
            eprintln!(
                "| {fault} | {} | {failed} | {} | {wrong} |",
                tally.edits(),
                tally.flagged
            );
        }
        for Row {
            fault,
            bar,
            tally,
            failed_open,
        } in &self.rows
        {
            assert_eq!(tally.wrong.first(), None, "{fault}");
            if *bar == Bar::Unnoticed {
                assert_eq!(
                    tally.failed.first().or(tally.unserved.first()),
                    None,
                    "{fault}"
                );
                assert_eq!(
                    (*failed_open, tally.flagged),
                    (0, 0),
                    "{fault}: failed open, flagged"
                );
            }
        }
    }

    /// Replaces each replica as the Deployment would: the new one is ready before the old one stops.
    pub fn roll(&mut self, flags: &[&str]) {
        for _ in 0..self.replicas.len() {
            self.add_replica(flags);
            let mut old = self.replicas.remove(0);
            old.process.signal(Signal::SIGTERM);
            assert!(old.process.wait().success());
        }
    }

    pub fn add_replica(&mut self, flags: &[&str]) {
        self.replicas.push(spawn(&self.cluster, flags).ready());
    }

    /// The index of the one replica that leads.
    pub fn leader(&self) -> usize {
        eventually("one leader", || {
            let leads =
                |index: &usize| self.replicas[*index].metric("upgrade_guard_leader", &[]) == 1.0;
            match (0..self.replicas.len()).filter(leads).collect::<Vec<_>>()[..] {
                [leader] => Ok(leader),
                ref others => Err(others.to_vec()),
            }
        })
    }

    pub fn get(&self, path: &str) -> Value {
        self.cluster.request("GET", path, &Value::Null).ok()
    }

    /// The `caBundle` of each entry, as PEM.
    pub fn bundles(&self) -> Vec<String> {
        let entries = CONFIGURATIONS
            .iter()
            .flat_map(|path| self.get(path)["webhooks"].as_array().unwrap().clone());
        entries
            .map(|entry| decode(&entry["clientConfig"]["caBundle"]))
            .collect()
    }

    /// Waits until the Secret's CA is in every bundle and on every replica, and returns it.
    pub fn await_one_ca(&self) -> String {
        eventually("one CA everywhere", || {
            let ca =
                decode(&self.cluster.request("GET", SECRET, &Value::Null).body["data"]["ca.crt"]);
            for replica in &self.replicas {
                Client::trusting(&ca)
                    .connect(replica.port)
                    .map_err(|error| error.to_string())?;
            }
            let trusted = self.bundles().iter().all(|bundle| bundle.contains(&ca));
            trusted
                .then_some(ca)
                .ok_or_else(|| "a caBundle lacks it".to_owned())
        })
    }

    pub fn stale_replicas(&self) -> usize {
        let is_stale =
            |replica: &&Guard| replica.metric("upgrade_guard_cache_stale_seconds", &[]) > 0.0;
        self.replicas.iter().filter(is_stale).count()
    }

    /// Waits until the traffic has gone through a few more upgrades with nothing but right verdicts.
    pub fn await_recovery(&self) {
        until("current caches", || self.stale_replicas() == 0);
        let (since, mut earlier) = (
            self.traffic.tally().edits(),
            self.traffic.tally().clean_upgrades,
        );
        eventually("recovery", || {
            let tally = self.traffic.tally();
            earlier = earlier.min(tally.clean_upgrades);
            let last =
                [&tally.wrong, &tally.failed, &tally.unserved].map(|notes| notes.last().cloned());
            (tally.clean_upgrades >= earlier + 3 && tally.edits() > since)
                .then_some(())
                .ok_or((tally.flagged, last))
        });
    }
}

/// The delay is shorter than the manifest's, as this balancer follows readiness at once.
fn spawn(cluster: &Cluster, flags: &[&str]) -> Guard {
    cluster.spawn_guard(
        cluster
            .serve_command()
            .arg("--shutdown-delay=2s")
            .args(flags),
    )
}

fn decode(base64: &Value) -> String {
    let bytes = BASE64
        .decode(base64.as_str().unwrap_or_default().as_bytes())
        .unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}
