//! The fleet as one self-contained HTML page. The data goes in as JSON, which a script lays out.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::engine::facts::Facts;
use crate::engine::findings::Finding;
use crate::engine::fleet::View;
use crate::engine::model::text::duration;
use crate::engine::model::{ObjectId, Version};
use crate::engine::profile::Role;
use crate::engine::rollout::{Activity, Rollout};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    namespace: &'a str,
    cluster: &'a str,
    kind: &'a str,
    name: &'a str,
    runs: String,
    asks: String,
    activity: &'static str,
    progress: String,
    age: String,
    age_seconds: i64,
    findings: Vec<Value>,
}

/// One row for each of a scan's results.
pub fn page(view: View, results: &[(&Facts, Vec<Finding>)]) -> String {
    let states = states(view);
    let row = |(facts, findings): &(&'_ Facts, Vec<Finding>)| {
        let mut row = Row::new(facts, findings);
        if let Some((cluster, state)) = states.get(&facts.id) {
            row.cluster = cluster;
            row.describe(state, view);
        }
        json!(row)
    };

    let clusters = results
        .iter()
        .filter(|(facts, _)| facts.role() == Role::Cluster);
    let activities: Vec<_> = clusters
        .filter_map(|(facts, _)| Some(states.get(&facts.id)?.1.reported_activity()))
        .collect();
    let doing = |activity| activities.iter().filter(|it| **it == activity).count();
    let findings = results.iter().flat_map(|(_, findings)| findings);
    let (denials, warnings): (Vec<&Finding>, Vec<_>) = findings.partition(|it| it.denies());
    let totals = [
        ("Clusters", activities.len(), ""),
        ("Upgrading", doing(Activity::Upgrading), "upgrading"),
        ("Waiting", doing(Activity::Waiting), "waiting"),
        ("Stalled", doing(Activity::Stalled), "stalled"),
        ("Failures", denials.len(), "deny"),
        ("Warnings", warnings.len(), "warn"),
    ];
    let fleet = json!({
        "time": format!("{:.0}", view.now),
        "totals": totals.map(|(label, count, tone)| json!({"label": label, "count": count, "tone": tone})),
        "rows": results.iter().map(row).collect::<Value>(),
    });

    // The data goes in last, so nothing in it is taken for a placeholder, and without a `<`, so
    // nothing in it can end its element.
    include_str!("page.html")
        .replacen("/*STYLE*/", include_str!("page.css"), 1)
        .replacen("/*SCRIPT*/", include_str!("page.js"), 1)
        .replacen("/*FLEET*/", &fleet.to_string().replace('<', "\\u003c"), 1)
}

/// The state of each cluster, control plane and pool, with its cluster's name.
fn states<'a>(view: View<'a>) -> HashMap<&'a ObjectId, (&'a str, Rollout<'a>)> {
    let mut states = HashMap::new();
    for facts in view.clusters() {
        let mut cluster = view.cluster(facts);
        let mut runs: Vec<_> = cluster.members().flat_map(|it| &it.runs).cloned().collect();
        runs.sort_by(Version::rank);
        runs.dedup();
        cluster.whole.runs = runs;
        // A cluster that is its own control plane is shown as the whole.
        for state in cluster
            .pools
            .into_iter()
            .chain([cluster.control_plane, cluster.whole])
        {
            states.insert(&state.facts.id, (facts.id.name.as_str(), state));
        }
    }
    states.extend(
        view.strays()
            .into_iter()
            .map(|stray| (&stray.id, ("", view.state(stray)))),
    );
    states
}

impl<'a> Row<'a> {
    fn new(facts: &'a Facts, findings: &[Finding]) -> Self {
        let finding = |it: &Finding| json!({"rule": it.rule.id, "action": it.action, "message": it.message()});
        Self {
            namespace: &facts.id.namespace,
            kind: &facts.id.kind.kind,
            name: &facts.id.name,
            findings: findings.iter().map(finding).collect(),
            ..Self::default()
        }
    }

    fn describe(&mut self, state: &Rollout, view: View) {
        self.activity = state.reported_activity().as_str();
        self.runs = state
            .runs
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(", ");
        self.asks = state
            .to
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        if !state.activity.is_between_versions() && !state.is_busy() {
            return;
        }
        if let Some((done, total)) = state.progress.done {
            self.progress = format!("{done} of {total} done");
        }
        if let Some(age) = state
            .progress
            .started
            .map(|started| view.now.duration_since(started))
        {
            (self.age, self.age_seconds) = (duration(age), age.as_secs());
        }
    }
}
