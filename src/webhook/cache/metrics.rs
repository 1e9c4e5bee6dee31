//! The state of the cache, read at each scrape.

use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;

use super::Cache;

pub struct CacheMetrics(pub Arc<Cache>);

impl Collector for CacheMetrics {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let served = self.0.watches.served();
        let help = "How long a kind's watch has been broken";
        let mut stale =
            encoder.encode_descriptor("cache_stale_seconds", help, None, MetricType::Gauge)?;
        for kind in &served {
            let seconds = kind
                .stale
                .as_ref()
                .map_or(0.0, |stale| stale.age.as_secs_f64());
            let labels = [("resource", kind.resource.to_string())];
            stale.encode_family(&labels)?.encode_gauge(&seconds)?;
        }

        let help = "1 for a kind that has never been listed, though that was tried";
        let mut unread =
            encoder.encode_descriptor("cache_unread", help, None, MetricType::Gauge)?;
        for kind in &served {
            let is_unread = kind.stale.as_ref().is_some_and(|stale| stale.unread);
            let labels = [("resource", kind.resource.to_string())];
            unread
                .encode_family(&labels)?
                .encode_gauge(&i64::from(is_unread))?;
        }

        let help = "Whole lists read, at the start and after a watch could not resume";
        let mut lists =
            encoder.encode_descriptor("cache_lists", help, None, MetricType::Counter)?;
        for kind in &served {
            let labels = [("resource", kind.resource.to_string())];
            lists
                .encode_family(&labels)?
                .encode_counter::<NoLabelSet, _, u64>(&kind.lists, None)?;
        }

        let objects = self.0.fleet().iter().count();
        let invalid = self
            .0
            .policies
            .stored()
            .iter()
            .filter(|policy| policy.is_faulty())
            .count();
        for (name, help, value) in [
            ("cache_objects", "Objects whose facts are cached", objects),
            (
                "invalid_policies",
                "Stored GuardPolicies that are invalid, or in force with a fault",
                invalid,
            ),
        ] {
            let mut gauge = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            gauge.encode_gauge(&i64::try_from(value).unwrap_or(i64::MAX))?;
        }
        Ok(())
    }
}

impl fmt::Debug for CacheMetrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("CacheMetrics")
    }
}
