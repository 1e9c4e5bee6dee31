//! Judging the fleet as it stands.

use std::cmp::Reverse;

use jiff::Timestamp;

use crate::engine::facts::Facts;
use crate::engine::findings::Finding;
use crate::engine::fleet::{Fleet, View};
use crate::engine::policy::PolicySet;
use crate::engine::profile::Role;
use crate::engine::rollout::{ClusterRollout, Rollout};
use crate::engine::rules::{RULES, ScanContext};

/// Every cluster, control plane, pool and class with its findings, which may be none, and any
/// other object that has some. They come in order of identity.
pub fn inspect<'a>(
    fleet: &'a Fleet,
    policy: &'a PolicySet,
    now: Timestamp,
) -> Vec<(&'a Facts, Vec<Finding>)> {
    let view = View::new(fleet, policy, now);
    let mut results = Vec::new();
    for cluster in view
        .clusters()
        .into_iter()
        .filter(|cluster| !cluster.marked.deleting)
    {
        let cluster = view.cluster(cluster);
        // A cluster that is its own control plane answers for that, and its pools for themselves.
        let whole =
            Some(&cluster.whole).filter(|whole| whole.facts.id != cluster.control_plane.facts.id);
        for state in whole.into_iter().chain(cluster.members()) {
            results.push((
                state.facts,
                findings(view, state.facts, Some(state), Some(&cluster)),
            ));
        }
    }
    for stray in view
        .strays()
        .into_iter()
        .filter(|stray| !stray.marked.deleting)
    {
        results.push((stray, findings(view, stray, Some(&view.state(stray)), None)));
    }
    let is_other =
        |facts: &Facts| facts.machine_group().is_none() || view.owning_group(facts).id != facts.id;
    for other in view.sorted(|facts| {
        facts.role() == Role::Class || facts.override_request.is_some() && is_other(facts)
    }) {
        let findings = findings(view, other, None, None);
        if other.role() == Role::Class || !findings.is_empty() {
            results.push((other, findings));
        }
    }
    results.sort_by_key(|(facts, _)| &facts.id);
    results
}

fn findings(
    view: View,
    object: &Facts,
    state: Option<&Rollout>,
    cluster: Option<&ClusterRollout>,
) -> Vec<Finding> {
    let scan = ScanContext {
        object,
        state,
        cluster,
        view,
        settings: view.settings_for(object),
    };
    let mut findings = Vec::new();
    for rule in RULES {
        if let Some((inspect, setting)) = rule.inspect.zip(scan.settings.action(rule)) {
            findings.extend(
                inspect(&scan)
                    .into_iter()
                    .map(|finding| finding.tuned(setting)),
            );
        }
    }
    findings.sort_by_key(|finding| Reverse(finding.action));
    findings
}
