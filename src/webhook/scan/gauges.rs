//! The last scan as metrics. Only the leader has any, so query them with `max`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::engine::facts::Facts;
use crate::engine::findings::Finding;
use crate::engine::fleet::View;
use crate::engine::rollout::Activity;
use crate::engine::rules::RULES;
use crate::engine::rules::pace::outlook;
use crate::records::{Queue, register};

const FAMILIES: [(&str, &str); 8] = [
    (
        "upgrades",
        "Clusters with a rollout to finish, or queued for one",
    ),
    ("scan_findings", "Findings of the last scan"),
    (
        "cluster_stalled",
        "1 for each cluster whose rollout has stalled",
    ),
    (
        "cluster_queued_seconds",
        "How long each queued cluster has been refused",
    ),
    ("slots", "A policy's clustersAtOnce"),
    (
        "slots_taken",
        "Clusters that count against a policy's clustersAtOnce",
    ),
    ("frozen", "Whether one of a policy's freezes is in force"),
    ("window_open", "Whether one of a policy's windows is open"),
];

type Labels = Vec<(&'static str, String)>;

pub struct Gauges {
    families: BTreeMap<&'static str, Family<Labels, Gauge>>,
    oldest_upgrade: Gauge,
    scans: Counter,
}

/// The gauges while this replica leads. Dropping it clears them.
pub struct LeaderGauges<'a> {
    gauges: &'a Gauges,
    shown: ScanCounts,
}

#[derive(Default)]
pub struct ScanCounts {
    /// By the name of the family, and the labels.
    series: BTreeMap<(&'static str, Labels), i64>,
    oldest_upgrade_seconds: i64,
}

impl ScanCounts {
    pub fn of(view: View, results: &[(&Facts, Vec<Finding>)], queue: &Queue) -> Self {
        let mut counts = Self::default();
        let age = |time: Timestamp| view.now.duration_since(time).as_secs();
        let counted = [
            Activity::Upgrading,
            Activity::Rolling,
            Activity::Stalled,
            Activity::Waiting,
        ];
        for activity in counted.map(Activity::as_str).into_iter().chain(["queued"]) {
            counts.add("upgrades", &[("activity", activity)], 0);
        }
        for facts in view.clusters().into_iter().chain(view.strays()) {
            let state = view.state(facts);
            let activity = state.reported_activity();
            // Prometheus has a `namespace` label of its own, and many setups a `cluster` label.
            let cluster = [
                ("cluster_namespace", &*facts.id.namespace),
                ("cluster_name", &*facts.id.name),
            ];
            if counted.contains(&activity) {
                counts.add("upgrades", &[("activity", activity.as_str())], 1);
            }
            if activity == Activity::Stalled {
                counts.add("cluster_stalled", &cluster, 1);
            }
            if let Some(queued) = queue.of(&facts.id, view.now) {
                let request = [("asks", &*queued.asks), ("rule", &*queued.rule)];
                counts.add("upgrades", &[("activity", "queued")], 1);
                counts.add(
                    "cluster_queued_seconds",
                    &[cluster, request].concat(),
                    age(queued.since),
                );
            }
            let started = (state.progress.started)
                .filter(|_| state.is_busy() && activity != Activity::Waiting);
            counts.oldest_upgrade_seconds =
                counts.oldest_upgrade_seconds.max(started.map_or(0, age));
        }
        for rule in RULES.iter().filter(|rule| rule.inspect.is_some()) {
            counts.add("scan_findings", &[("rule", rule.id)], 0);
        }
        for finding in results.iter().flat_map(|(_, findings)| findings) {
            counts.add("scan_findings", &[("rule", finding.rule.id)], 1);
        }
        for outlook in outlook(&view, None) {
            let policy = [("policy", &*outlook.policy)];
            counts.add("frozen", &policy, outlook.frozen_until.is_some().into());
            if let Some(is_open) = outlook.window_open {
                counts.add("window_open", &policy, is_open.into());
            }
            if let Some(limit) = outlook.clusters_at_once {
                counts.add("slots", &policy, limit as i64);
                counts.add("slots_taken", &policy, outlook.slots_taken_by.len() as i64);
            }
        }
        counts
    }

    fn add(&mut self, family: &'static str, labels: &[(&'static str, &str)], value: i64) {
        let labels = labels.iter().map(|(key, text)| (*key, (*text).to_owned()));
        *self.series.entry((family, labels.collect())).or_default() += value;
    }
}

impl Gauges {
    pub fn register(registry: &mut Registry) -> Self {
        let family = |(name, help)| (name, register(registry, name, help, Family::default()));
        Self {
            families: FAMILIES.map(family).into(),
            oldest_upgrade: register(
                registry,
                "oldest_upgrade_age_seconds",
                "Age of the oldest rollout in flight",
                Gauge::default(),
            ),
            scans: register(registry, "scans", "Scans of the fleet", Counter::default()),
        }
    }

    pub fn lead(&self) -> LeaderGauges<'_> {
        LeaderGauges {
            gauges: self,
            shown: ScanCounts::default(),
        }
    }
}

impl LeaderGauges<'_> {
    pub fn show(&mut self, counts: ScanCounts) {
        self.replace(counts);
        self.gauges.scans.inc();
    }

    /// A series that goes on is never absent, or a scrape at that moment would reset its alert.
    fn replace(&mut self, counts: ScanCounts) {
        let families = &self.gauges.families;
        for ((family, labels), value) in &counts.series {
            families[family].get_or_create(labels).set(*value);
        }
        for (family, labels) in
            (self.shown.series.keys()).filter(|key| !counts.series.contains_key(key))
        {
            families[family].remove(labels);
        }
        self.gauges
            .oldest_upgrade
            .set(counts.oldest_upgrade_seconds);
        self.shown = counts;
    }
}

impl Drop for LeaderGauges<'_> {
    fn drop(&mut self) {
        self.replace(ScanCounts::default());
    }
}
