//! The last scan as metrics. Only the leader has any, so query them with `max`.

use std::collections::BTreeMap;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use crate::engine::facts::Facts;
use crate::engine::findings::Finding;
use crate::engine::fleet::View;
use crate::engine::rollout::Activity;
use crate::engine::rules::RULES;
use crate::records::register;

type Labelled = Family<[(&'static str, &'static str); 1], Gauge>;

pub struct Gauges {
    upgrades: Labelled,
    oldest_upgrade: Gauge,
    findings: Labelled,
    scans: Counter,
}

/// The gauges while this replica leads. Dropping it clears them.
pub struct Held<'a>(&'a Gauges);

pub struct ScanCounts {
    /// Clusters, and pools that have none, by activity.
    upgrades: BTreeMap<&'static str, i64>,
    oldest_upgrade_seconds: i64,
    findings: BTreeMap<&'static str, i64>,
}

impl ScanCounts {
    pub fn of(view: View, results: &[(&Facts, Vec<Finding>)]) -> Self {
        let counted = [
            Activity::Upgrading,
            Activity::Rolling,
            Activity::Stalled,
            Activity::Waiting,
        ];
        let scanning = RULES.iter().filter(|rule| rule.inspect.is_some());
        let mut tally = Self {
            upgrades: counted.map(|activity| (activity.as_str(), 0)).into(),
            oldest_upgrade_seconds: 0,
            findings: scanning.map(|rule| (rule.id, 0)).collect(),
        };
        for facts in view.clusters().into_iter().chain(view.strays()) {
            let state = view.state(facts);
            tally
                .upgrades
                .entry(state.reported_activity().as_str())
                .and_modify(|count| *count += 1);
            if let Some(started) = state
                .progress
                .started
                .filter(|_| state.is_busy() && state.reported_activity() != Activity::Waiting)
            {
                let age = view.now.duration_since(started).as_secs();
                tally.oldest_upgrade_seconds = tally.oldest_upgrade_seconds.max(age);
            }
        }
        for finding in results.iter().flat_map(|(_, findings)| findings) {
            *tally.findings.entry(finding.rule.id).or_default() += 1;
        }
        tally
    }
}

impl Gauges {
    pub fn register(registry: &mut Registry) -> Self {
        Self {
            upgrades: register(
                registry,
                "upgrades",
                "Clusters with an upgrade or another rollout to finish",
                Family::default(),
            ),
            oldest_upgrade: register(
                registry,
                "oldest_upgrade_age_seconds",
                "Age of the oldest rollout in flight",
                Gauge::default(),
            ),
            findings: register(
                registry,
                "scan_findings",
                "Findings of the last scan",
                Family::default(),
            ),
            scans: register(registry, "scans", "Scans of the fleet", Counter::default()),
        }
    }

    pub fn hold(&self) -> Held<'_> {
        Held(self)
    }
}

impl Held<'_> {
    pub fn show(&self, tally: &ScanCounts) {
        for (activity, count) in &tally.upgrades {
            self.0
                .upgrades
                .get_or_create(&[("activity", activity)])
                .set(*count);
        }
        for (rule, count) in &tally.findings {
            self.0.findings.get_or_create(&[("rule", rule)]).set(*count);
        }
        self.0.oldest_upgrade.set(tally.oldest_upgrade_seconds);
        self.0.scans.inc();
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.0.upgrades.clear();
        self.0.findings.clear();
        self.0.oldest_upgrade.set(0);
    }
}
