//! The metrics of reviews. Every label comes from a closed set, never from an object or a user.

use std::time::Duration;

use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::engine::rules::RULES;

/// Seconds: from a cached verdict, through a fresh read, to the API server's timeout.
const LATENCY_BUCKETS: [f64; 10] = [
    0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5,
];

pub struct Metrics {
    decisions: Family<DecisionLabels, Counter>,
    findings: Family<[(&'static str, &'static str); 2], Counter>,
    overrides: Family<[(&'static str, &'static str); 1], Counter>,
    latency: Histogram,
    pub unreadable: Counter,
    pub unconfirmed: Counter,
    pub events_dropped: Counter,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub struct DecisionLabels {
    /// The rule of the worst finding, or `none`.
    pub rule: &'static str,
    /// What `enforce` would answer, whatever the mode.
    pub verdict: &'static str,
    pub mode: &'static str,
    pub dry_run: bool,
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        let latency = Histogram::new(LATENCY_BUCKETS);
        // A counter that first appears at 1 shows no increase, and would never alert.
        let overrides = Family::<_, Counter>::default();
        for rule in RULES.iter().filter(|rule| rule.judge.is_some()) {
            overrides.get_or_create_owned(&[("rule", rule.id)]);
        }
        Self {
            decisions: register(registry, "decisions", "Reviews answered", Family::default()),
            findings: register(
                registry,
                "findings",
                "Findings in reviews",
                Family::default(),
            ),
            overrides: register(
                registry,
                "overrides",
                "Denials lifted by an override",
                overrides,
            ),
            latency: register(
                registry,
                "review_duration_seconds",
                "Time to answer a review",
                latency,
            ),
            unreadable: register(
                registry,
                "unreadable_objects",
                "Times that a profile could not read an object",
                Counter::default(),
            ),
            unconfirmed: register(
                registry,
                "unconfirmed_reviews",
                "Reviews answered from a cache that could not be confirmed",
                Counter::default(),
            ),
            events_dropped: register(
                registry,
                "events_dropped",
                "Events not written",
                Counter::default(),
            ),
        }
    }

    pub fn decided(&self, labels: &DecisionLabels) {
        self.decisions.get_or_create(labels).inc();
    }

    pub fn found(&self, rule: &'static str, action: &'static str) {
        self.findings
            .get_or_create(&[("rule", rule), ("action", action)])
            .inc();
    }

    pub fn overridden(&self, rule: &'static str) {
        self.overrides.get_or_create(&[("rule", rule)]).inc();
    }

    pub fn answered_in(&self, time: Duration) {
        self.latency.observe(time.as_secs_f64());
    }
}

/// Registers a metric and hands it back.
pub fn register<M>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M
where
    M: prometheus_client::registry::Metric + Clone,
{
    registry.register(name, help, metric.clone());
    metric
}
