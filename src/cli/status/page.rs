//! The fleet as one self-contained HTML page. The data goes in as JSON, which a script lays out.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::FleetStatus;
use crate::engine::findings::Finding;

pub fn page<'a>(
    status: &FleetStatus,
    findings: impl Iterator<Item = &'a Finding>,
    now: Timestamp,
) -> String {
    let finding = |finding: &Finding| json!({"rule": finding.rule.id, "action": finding.action, "message": finding.message()});
    let fleet = json!({
        "time": format!("{now:.0}"),
        "status": status,
        "findings": findings.map(finding).collect::<Value>(),
    });

    // The data goes in last, so nothing in it is taken for a placeholder, and without a `<`, so
    // nothing in it can end its element.
    include_str!("page.html")
        .replacen("/*STYLE*/", include_str!("page.css"), 1)
        .replacen("/*SCRIPT*/", include_str!("page.js"), 1)
        .replacen("/*FLEET*/", &fleet.to_string().replace('<', "\\u003c"), 1)
}
