//! May an upgrade start? The rules, asked about a cluster with no edit in sight.

mod activity;
mod own_versions;
mod path;

use std::cmp::Reverse;

pub use own_versions::ApiServers;

use crate::engine::decide::Start;
use crate::engine::facts::Facts;
use crate::engine::facts::evidence::Scope;
use crate::engine::findings::Finding;
use crate::engine::fleet::View;
use crate::engine::model::Version;
use crate::engine::policy::Settings;
use crate::engine::profile::Downgrade;
use crate::engine::rollout::{ClusterRollout, Rollout};
use crate::engine::rules::pace::Slots;
use crate::engine::rules::{
    held, migration_in_progress, pending_certificates, unhealthy_nodes, version_downgrade,
    version_skew, version_skip,
};

pub struct Question<'a> {
    /// Without it, the cluster is judged as it stands.
    pub to: Option<&'a Version>,
    /// The control plane's version, according to the user.
    pub from: Option<&'a Version>,
    /// The uids of the holds that the caller runs under.
    pub own_holds: Vec<&'a str>,
}

#[derive(Debug, thiserror::Error)]
pub enum Unjudgeable {
    #[error("no control-plane node says which version the cluster runs; pass --from VERSION")]
    NoControlPlaneNode,
    #[error("nothing says which version the cluster's control plane runs; pass --from VERSION")]
    NoVersion,
    #[error("the cluster runs {0}, which cannot be compared with {1}")]
    Unrelated(Version, Version),
}

/// Judges the cluster that stores `view`'s fleet, by its Nodes and whatever object stands for it.
pub fn judge_own(
    view: &View,
    servers: &ApiServers,
    question: &Question,
) -> Result<Vec<Finding>, Unjudgeable> {
    let local = view.local_cluster();
    let settings = local.map_or_else(
        || view.policy.settings_in(""),
        |facts| view.settings_for(facts),
    );
    let cluster = local.map(|facts| view.cluster(facts));
    let mut findings = holds(view, local, question);
    findings.extend(match &cluster {
        Some(cluster) => of_objects(view, cluster, question),
        None => {
            let pools = view
                .strays()
                .into_iter()
                .filter(|facts| activity::is_seen_in_nodes(facts));
            let pools: Vec<_> = pools.map(|facts| view.state(facts)).collect();
            Vec::from_iter(activity::unfinished(
                &Vec::from_iter(&pools),
                question.to,
                view,
            ))
        }
    });
    findings.extend(own_versions::findings(
        view,
        cluster.as_ref(),
        servers,
        question,
        &settings,
    )?);
    findings.extend(of_nodes(view, "this cluster"));
    Ok(conclude(findings, cluster.as_ref(), question, &settings))
}

/// Judges one of the clusters that are managed from here, by its objects.
pub fn judge_managed<'a>(
    view: &View<'a>,
    facts: &'a Facts,
    question: &Question,
) -> Result<Vec<Finding>, Unjudgeable> {
    let (cluster, settings) = (view.cluster(facts), view.settings_for(facts));
    let control_plane = &cluster.control_plane;
    let mut findings = holds(view, Some(facts), question);
    findings.extend(of_objects(view, &cluster, question));
    if let Some(new) = question.to {
        let runs = question
            .from
            .map_or(&*control_plane.runs, std::slice::from_ref);
        lowest_of(runs, new)?;
        let rules = [
            &version_skip::RULE,
            &version_downgrade::RULE,
            &version_skew::RULE,
        ];
        findings.extend(
            start(facts, question, &Slots::default())
                .findings(*view, |rule| rules.contains(&rule.rule)),
        );
    } else {
        let of_pool = |pool| version_skew::of_standing_pool(pool, control_plane, &settings);
        findings.extend(cluster.pools.iter().filter_map(of_pool));
    }
    match view.is_local(facts) {
        true => findings.extend(of_nodes(view, &facts.id.to_string())),
        false => findings.extend(activity::unhealthy_machines(&cluster)),
    }
    Ok(conclude(findings, Some(&cluster), question, &settings))
}

fn holds(view: &View, cluster: Option<&Facts>, question: &Question) -> Vec<Finding> {
    let scopes = cluster.map_or(vec![Scope::Everything], |facts| {
        Scope::over(&facts.id, None)
    });
    let holds = scopes.iter().filter_map(|scope| view.hold_on(scope));
    holds
        .filter(|hold| !question.own_holds.contains(&hold.uid.as_str()))
        .map(|hold| held::finding(hold, view.now).refusal("another upgrade cannot start yet"))
        .collect()
}

fn of_objects(view: &View, cluster: &ClusterRollout, question: &Question) -> Vec<Finding> {
    let members = [cluster.culprit()]
        .into_iter()
        .chain(cluster.members())
        .chain([&cluster.whole]);
    let mut findings = Vec::from_iter(activity::unfinished(
        &members.collect::<Vec<&Rollout>>(),
        question.to,
        view,
    ));
    // The rest of an upgrade that has begun is never held up.
    if !cluster.whole.activity.is_mid_upgrade() {
        findings.extend(start(cluster.whole.facts, question, &Slots::default()).obstacles(*view));
    }
    findings
}

fn start<'a>(cluster: &'a Facts, question: &Question<'a>, slots: &'a Slots) -> Start<'a> {
    Start {
        of: cluster,
        from: question.from,
        to: question.to,
        class: None,
        by: None,
        slots,
    }
}

fn of_nodes(view: &View, cluster: &str) -> impl Iterator<Item = Finding> {
    let looks = [
        migration_in_progress::look,
        unhealthy_nodes::look,
        pending_certificates::look,
    ];
    looks
        .into_iter()
        .filter_map(move |look| look(view, cluster))
}

/// The first of `runs`, if an upgrade to `to` can be measured from it.
fn lowest_of<'v>(runs: &'v [Version], to: &Version) -> Result<&'v Version, Unjudgeable> {
    let lowest = runs.first().ok_or(Unjudgeable::NoVersion)?;
    let related = to.minors_ahead_of(lowest).map(|_| lowest);
    related.ok_or_else(|| Unjudgeable::Unrelated(lowest.clone(), to.clone()))
}

/// A skipped minor or a downgrade, for a cluster that may have no object. `runs` are the control plane's versions, the lowest first.
fn step_findings(
    view: &View,
    runs: &[Version],
    to: &Version,
    cluster: Option<&ClusterRollout>,
) -> Result<Option<Finding>, Unjudgeable> {
    let (subject, lowest) = ("The control plane", lowest_of(runs, to)?);
    let is_stepwise = cluster.is_some_and(|state| {
        version_skip::is_stepwise(state.whole.facts, &state.control_plane, view)
    });
    // With no object to say otherwise, the cluster is taken to be like kubeadm's.
    let safe = cluster.map_or(Downgrade::Patch, |state| {
        state.control_plane.platform().allows.downgrade
    });
    let skip = version_skip::look(subject, lowest, to).filter(|_| !is_stepwise);
    Ok(skip.or_else(|| version_downgrade::look(subject, runs, to, safe)))
}

/// Applies the policy, and adds the obstacles, which apply it in their own way.
fn conclude(
    findings: Vec<Finding>,
    cluster: Option<&ClusterRollout>,
    question: &Question,
    settings: &Settings,
) -> Vec<Finding> {
    let tune = |finding: Finding| {
        settings
            .action(finding.rule)
            .map(|action| finding.tuned(action))
    };
    let mut findings: Vec<_> = findings.into_iter().filter_map(tune).collect();
    findings.extend(
        cluster
            .into_iter()
            .flat_map(|state| activity::obstacles(state, question.to, settings)),
    );
    findings.sort_by_key(|finding| Reverse(finding.action));
    findings
}

/// Whether going to `target` completes an upgrade that was begun towards `begun`.
fn finishes(target: &Version, begun: &Version) -> bool {
    target.is_met_by(begun) || target.is_later_patch_of(begun)
}
