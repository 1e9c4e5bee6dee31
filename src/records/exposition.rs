//! Metrics in Prometheus's own text format, which every scraper and `promtool` read.

use std::fmt::{self, Write};

use prometheus_client::encoding::text::encode_registry;
use prometheus_client::registry::Registry;

/// The library writes OpenMetrics. For our metrics that differs in one way: it describes a counter
/// under a name that lacks the `_total` of its samples.
pub fn exposition(registry: &Registry) -> Result<String, fmt::Error> {
    let mut open_metrics = String::new();
    encode_registry(&mut open_metrics, registry)?;
    let mut text = String::with_capacity(open_metrics.len());
    let mut lines = open_metrics.lines().peekable();
    while let Some(line) = lines.next() {
        let described = line
            .strip_prefix("# HELP ")
            .and_then(|it| it.split_once(' '));
        match described {
            Some((name, help)) if lines.next_if(|kind| kind.ends_with(" counter")).is_some() => {
                writeln!(
                    text,
                    "# HELP {name}_total {help}\n# TYPE {name}_total counter"
                )?;
            }
            _ => writeln!(text, "{line}")?,
        }
    }
    Ok(text)
}
