use super::{Action, EditContext, EditedGroup, Rule};
use crate::engine::findings::{Finding, activity};
use crate::engine::profile::Role;
use crate::engine::rollout::{Activity, ClusterRollout, Rollout};

pub static RULE: Rule = Rule {
    id: "cluster-upgrading",
    default: Action::Deny,
    summary: "An edit is made while another part of the same cluster upgrades.",
    page: "\
It applies to a cluster or control plane while it or any of its pools upgrades, and to a pool while
its control plane upgrades or while it awaits its turn in a topology. Outside a topology, one pool's
upgrade does not block its siblings. A pool that shows no version of its own follows its cluster.

| What upgrades is | Version | Template or config | Scale |
|---|---|---|---|
| moving | deny | deny | warn |
| stalled | warn for a later patch, else deny | warn | warn |

The second row also holds once the first new machine has had no Node for 15 minutes, and none has
joined.

A ServiceAccount that applies one commit raising the control plane and its pools gets a warning, in
either order. So does a control plane that goes back while none of its machines runs the new version.

**What to do:** `upgrade-guard wait KIND/NAME`, then apply the edit again.",
};

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    edit.edited
        .iter()
        .filter_map(|target| finding(edit, target, in_the_way(edit, target)?))
        .collect()
}

/// The upgrade that `target` has to wait for: its whole cluster's, or only its control plane's.
pub(super) fn in_the_way<'c>(
    edit: &'c EditContext,
    target: &'c EditedGroup,
) -> Option<&'c Rollout<'c>> {
    let own = &target.state;
    let upgrade = match &edit.cluster {
        None if target.is_pool() => return None,
        None => own,
        // Its own upgrade is the nearer reason, and has its own rule.
        Some(_)
            if target.is_pool() && own.is_under_way() && own.activity == Activity::Upgrading =>
        {
            return None;
        }
        Some(cluster) if !target.is_pool() || own.queued || follows_cluster(cluster, own) => {
            &cluster.whole
        }
        // A control plane that awaits its turn has no clock but its cluster's.
        Some(cluster) if cluster.control_plane.queued => &cluster.whole,
        Some(cluster) => &cluster.control_plane,
    };
    upgrade.activity.is_mid_upgrade().then_some(upgrade)
}

/// Its own upgrade cannot be seen, and comes with its cluster's.
fn follows_cluster(cluster: &ClusterRollout, pool: &Rollout) -> bool {
    let has_a_signal = !pool.facts.kind.signals.rolling.is_empty();
    pool.running_unknown
        && !has_a_signal
        && pool.activity != Activity::Provisioning
        && (pool.to.is_none() || cluster.entry_of(pool.facts).is_some())
}

fn finding(edit: &EditContext, target: &EditedGroup, upgrade: &Rollout) -> Option<Finding> {
    let (own, accepts_cure) = (&target.state, upgrade.accepts_cure());
    let (action, at_fault) = target.weigh(accepts_cure, Action::Warn)?;
    let whole = edit
        .cluster
        .as_ref()
        .filter(|cluster| std::ptr::eq(&cluster.whole, upgrade));
    // A cluster that is done itself is described by the pool that is not.
    let cause = whole
        .map(ClusterRollout::culprit)
        .filter(|culprit| !culprit.queued)
        .unwrap_or(upgrade);
    let situation = match (own.facts.id == cause.facts.id, cause.facts.role()) {
        _ if own.queued => activity::situation(own),
        (true, _) => activity::situation(cause),
        (false, Role::Pool) if !target.is_pool() => format!(
            "{} has a pool, {}, that {}",
            own.facts.id,
            cause.facts.id.name,
            activity::doing(cause)
        ),
        (false, Role::Pool) => format!(
            "{} follows its cluster, which {}",
            own.facts.id,
            activity::doing(upgrade)
        ),
        (false, _) => format!(
            "{} has a control plane that {}",
            own.facts.id,
            activity::doing(cause)
        ),
    };
    let names = edit.names_for(target, &at_fault);
    let caution = match at_fault.iter().any(|field| field.meaning.is_risky()) {
        false => format!("{names} is not known to be safe to change now"),
        true if accepts_cure => {
            format!("the change to {names} is let through, as it may be the fix")
        }
        true => format!("the change to {names} may not take effect until that is over"),
    };
    let finding = Finding::new(&RULE, situation)
        .action(action)
        .refusal(format!("{names} cannot change yet"))
        .caution(caution)
        .changed(&target.fields);
    let finding = match whole {
        Some(cluster) => finding.details(activity::cluster_details(cluster, own, edit.view.now)),
        None => finding
            .detail("In the way", activity::situation(upgrade))
            .details(activity::details(upgrade, edit.view.now)),
    };
    let next = activity::next_step(if accepts_cure { cause } else { upgrade });
    Some(
        finding
            .detail(
                "Why",
                "a second rollout on top of an upgrade can leave machines on mixed versions",
            )
            .remedy(next)
            .waived(target.waiver),
    )
}
