//! What a cluster's objects say that it is doing, as far as that stands in an upgrade's way.

use foldhash::HashSet;

use super::finishes;
use crate::engine::facts::Facts;
use crate::engine::findings::{Detail, Finding, activity};
use crate::engine::fleet::View;
use crate::engine::model::{Action, Rule, Version, text};
use crate::engine::policy::Settings;
use crate::engine::profile::Role;
use crate::engine::rollout::{Activity, ClusterRollout, Rollout};
use crate::engine::rules::{
    cluster_upgrading, not_upgradeable, rollout_in_progress, unhealthy_nodes,
};

const MOST_MACHINES: usize = 10;

/// The first upgrade or rollout that is unfinished, if there is one.
pub fn unfinished(members: &[&Rollout], target: Option<&Version>, view: &View) -> Option<Finding> {
    // Two OpenShift releases can look the same on a Node, so there any rollout may be an upgrade.
    let may_be_upgrade =
        |member: &Rollout| member.activity == Activity::Rolling && is_seen_in_nodes(member.facts);
    if let Some(busy) = members
        .iter()
        .find(|member| member.activity.is_mid_upgrade() || may_be_upgrade(member))
    {
        let finding = Finding::new(&cluster_upgrading::RULE, activity::situation(busy))
            .refusal("another upgrade cannot start yet")
            .details(activity::details(busy, view.now));
        // Asking again for the same version, or for a later patch of it, starts nothing new.
        return Some(match target.zip(busy.to.as_ref()) {
            Some((target, to)) if busy.activity.is_mid_upgrade() && finishes(target, to) => {
                finding.warns("this only carries that upgrade on")
            }
            _ => finding,
        });
    }
    let busy = members
        .iter()
        .find(|member| matches!(member.activity, Activity::Rolling | Activity::Waiting))?;
    let finding = Finding::new(&rollout_in_progress::RULE, activity::situation(busy));
    Some(
        finding
            .refusal("an upgrade cannot start yet")
            .caution("an upgrade would come on top of that"),
    )
}

/// What the cluster and its members say would hold up the upgrade.
///
/// An edit gets only a warning for these, but `preflight` is asked exactly this question, and so
/// denies unless a policy says otherwise.
pub fn obstacles(
    cluster: &ClusterRollout,
    target: Option<&Version>,
    settings: &Settings,
) -> Vec<Finding> {
    let setting = settings.action(&Rule {
        default: Action::Deny,
        ..not_upgradeable::RULE
    });
    let Some(setting) = setting.filter(|_| !cluster.whole.activity.is_mid_upgrade()) else {
        return Vec::new();
    };
    let for_any_target = cluster.obstacles(cluster.control_plane.runs.first());
    let for_any_target: HashSet<_> = for_any_target
        .iter()
        .map(|(facts, text)| (&facts.id, *text))
        .collect();
    let finding = |(facts, text): (&Facts, &str)| {
        // A pool is held back from a minor on purpose, and `version-skew` says how far it may be.
        let stops_it = for_any_target.contains(&(&facts.id, text))
            || target.is_some() && facts.role() != Role::Pool;
        Finding::new(
            &not_upgradeable::RULE,
            format!("{} is not ready for an upgrade ({text})", facts.id),
        )
        .action(if stops_it { setting } else { Action::Warn })
        .refusal("it cannot start yet")
        .caution("an upgrade to a later minor may not start, or not end")
    };
    cluster.obstacles(target).into_iter().map(finding).collect()
}

/// All that a management cluster knows about the health of another cluster's nodes.
pub fn unhealthy_machines(cluster: &ClusterRollout) -> Option<Finding> {
    let at_rest = cluster
        .members()
        .filter(|member| matches!(member.activity, Activity::Settled | Activity::Scaling));
    let stuck: Vec<_> = at_rest.flat_map(Rollout::stuck_machines).collect();
    let verb = if stuck.len() == 1 { "is" } else { "are" };
    let (id, machines) = (&cluster.whole.facts.id, text::count(stuck.len(), "machine"));
    let lines = stuck
        .iter()
        .map(|machine| format!("{}: {}", machine.facts.id.name, machine.reason));
    let finding = Finding::new(
        &unhealthy_nodes::RULE,
        format!("In {id}, {machines} {verb} not healthy"),
    )
    .refusal("an upgrade cannot start yet")
    .caution("an upgrade is likely to stall")
    .details(Detail::some_of("Machine", lines, MOST_MACHINES));
    (!stuck.is_empty()).then_some(finding)
}

/// Whether this is a hosted cluster's pool that is known only from the cluster's own Nodes.
pub fn is_seen_in_nodes(pool: &Facts) -> bool {
    pool.kind.local && pool.kind.group == "hypershift.openshift.io"
}
