//! May an upgrade start? The rules, asked about a cluster or a Juju model with no edit in sight.

pub mod kubelets;
mod members;
mod path;
mod versions;

use std::borrow::Cow;
use std::cmp::Reverse;

pub use members::Member;
use path::Skew;
pub use versions::{Known, Unjudgeable};
use versions::{Versions, finishes};

use crate::engine::facts::evidence::Scope;
use crate::engine::findings::{Detail, Finding, activity};
use crate::engine::fleet::View;
use crate::engine::model::{Action, Version};
use crate::engine::rollout::{Activity, ClusterRollout};
use crate::engine::rules::{
    cluster_upgrading, held, migration_in_progress, pending_certificates, rollout_in_progress,
    unhealthy_nodes,
};

const CLUSTER: &str = "this cluster";

/// Judges the cluster that stores `view`'s fleet. `own_holds` are the uids of the caller's holds.
pub fn judge(
    view: &View,
    mut known: Known,
    own_holds: &[&str],
) -> Result<Vec<Finding>, Unjudgeable> {
    let local = view.local_cluster();
    let settings = match local {
        Some(cluster) => view.settings_for(cluster),
        None => view.settings_in(""),
    };

    let scopes = local.map_or(vec![Scope::Everything], |it| Scope::over(&it.id, None));
    let holds = scopes.iter().filter_map(|scope| view.hold_on(scope));
    let mut findings: Vec<_> = holds
        .filter(|hold| !own_holds.contains(&hold.uid.as_str()))
        .map(|hold| held::finding(hold, view.now).refusal("another upgrade cannot start yet"))
        .collect();

    findings.extend(migration_in_progress::look(view, CLUSTER));
    if let Some(cluster) = local.map(|cluster| view.cluster(cluster)) {
        findings.extend(upgrade_under_way(&cluster, known.target.as_ref(), view));
        findings.extend(unfinished_rollout(&cluster));
        // Where the platform has numbers of its own, only its object knows the patch.
        let is_asked_about = |runs: &&Version| {
            let target = known.target.as_ref();
            cluster.whole.facts.kind.local
                && target.is_none_or(|it| it.minors_ahead_of(runs).is_some())
        };
        let runs = cluster.control_plane.runs.first().filter(is_asked_about);
        known.declared = known.declared.take().or(runs.cloned());
    }
    let versions = Versions::gather(&known, view.nodes(), Skew(settings.max_minor_skew))?;
    findings.extend(versions.iter().flat_map(Versions::findings));
    findings.extend(unhealthy_nodes::look(view, CLUSTER));
    findings.extend(pending_certificates::look(view, CLUSTER));

    let tune = |finding: Finding| settings.action(finding.rule).map(|it| finding.tuned(it));
    let mut findings: Vec<_> = findings.into_iter().filter_map(tune).collect();
    findings.sort_by_key(|finding| Reverse(finding.action));
    Ok(findings)
}

/// Asking again for the same version, or for a later patch of it, starts nothing new.
fn upgrade_under_way(
    cluster: &ClusterRollout,
    target: Option<&Version>,
    view: &View,
) -> Option<Finding> {
    let culprit = Some(cluster.culprit()).filter(|it| it.activity.is_mid_upgrade())?;
    let progress = activity::progress(culprit, view.now).map(Detail::Progress);
    let finding = Finding::new(&cluster_upgrading::RULE, activity::situation(culprit))
        .refusal("another upgrade cannot start yet")
        .details(progress);
    Some(match target.zip(culprit.to.as_ref()) {
        Some((target, to)) if finishes(target, to) => {
            finding.warns("this only carries that upgrade on")
        }
        _ => finding,
    })
}

fn unfinished_rollout(cluster: &ClusterRollout) -> Option<Finding> {
    let culprit = Some(cluster.culprit())
        .filter(|it| matches!(it.activity, Activity::Rolling | Activity::Waiting))?;
    Some(
        Finding::new(&rollout_in_progress::RULE, activity::situation(culprit))
            .refusal("an upgrade cannot start yet")
            .caution("an upgrade would come on top of that"),
    )
}

impl Finding {
    /// Makes it a warning, with this caution.
    pub fn warns(self, clause: impl Into<Cow<'static, str>>) -> Self {
        self.action(Action::Warn).caution(clause)
    }
}
