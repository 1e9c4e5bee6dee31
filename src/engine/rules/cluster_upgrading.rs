use super::table::{self, Objection};
use super::{Action, DenialSort, EditContext, Rule};
use crate::engine::findings::{Finding, activity};
use crate::engine::profile::Role;
use crate::engine::rollout::ClusterRollout;

pub static RULE: Rule = Rule {
    id: "cluster-upgrading",
    default: Action::Deny,
    sort: DenialSort::WillWait,
    summary: "An edit is made while another part of the same cluster upgrades.",
    page: "\
It applies to a control plane while it or any of its pools upgrades, and to a pool while its control
plane upgrades or while it awaits its turn in a topology. An edit of a cluster is judged by the members
that it changes. One pool's upgrade does not block a sibling that is done or has a version of its own. A pool that shows no version of its own follows its cluster.

| What upgrades is | Version | Template or config | Scale |
|---|---|---|---|
| moving | deny | deny | warn |
| stalled | warn for a later patch, else deny | warn | warn |

The second row also holds once the first new machine has had no Node for 15 minutes, and none has
joined.

A ServiceAccount that takes a pool to the version that its control plane is upgrading to gets a warning,
so that one commit can raise both. So does a control plane that goes back while none of its machines runs the new version.

**What to do:** `upgrade-guard wait KIND/NAME`, then apply the edit again.",
};

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let objections = table::by_subject(edit, &RULE).into_iter();
    objections
        .map(|objection| finding(edit, &objection))
        .collect()
}

fn finding(edit: &EditContext, objection: &Objection) -> Finding {
    let entry = objection.entry;
    let cluster = entry.cluster_state.as_deref();
    let (own, upgrade) = match cluster.filter(|_| edit.is_through_cluster(entry)) {
        Some(cluster) => (&cluster.whole, &cluster.whole),
        None => (&entry.state, objection.in_the_way),
    };
    let whole = cluster.filter(|cluster| std::ptr::eq(&cluster.whole, upgrade));
    // A cluster that is done itself is described by the pool that is not.
    let cause = whole
        .map(ClusterRollout::culprit)
        .filter(|culprit| !culprit.queued)
        .unwrap_or(upgrade);
    let (id, doing) = (&own.facts.id, activity::doing(cause));
    let situation = match cause.facts.role() {
        _ if own.queued => activity::situation(own),
        _ if *id == cause.facts.id => activity::situation(cause),
        Role::Pool if own.facts.role() != Role::Pool => {
            format!("{id} has a pool, {}, that {doing}", cause.facts.id.name)
        }
        Role::Pool => format!(
            "{id} follows its cluster, which {}",
            activity::doing(upgrade)
        ),
        _ => format!("{id} has a control plane that {doing}"),
    };
    let names = edit.names_for(entry, &objection.at_fault);
    let risk = format!("the change to {names} may not take effect until that is over");
    let changed = match edit.is_through_cluster(entry) {
        true => &objection.at_fault,
        false => &entry.fields,
    };
    let finding = objection
        .finding(&RULE, situation, &names, risk)
        .changed(changed);
    let finding = match whole {
        Some(cluster) => finding.details(activity::cluster_details(cluster, own, edit.view.now)),
        None => finding
            .detail("In the way", activity::situation(upgrade))
            .details(activity::details(upgrade, edit.view.now)),
    };
    let why = "a second rollout on top of an upgrade can leave machines on mixed versions";
    let next = activity::next_step(if upgrade.accepts_fix() {
        cause
    } else {
        upgrade
    });
    objection.concluded(finding.detail("Why", why).remedy(next))
}
