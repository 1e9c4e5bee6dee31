use super::{Action, DenialSort, Rule, ScanContext, version_drift};
use crate::engine::findings::{Finding, activity};

pub static RULE: Rule = Rule {
    id: "upgrade-stalled",
    default: Action::Deny,
    sort: DenialSort::MustChange,
    summary: "An upgrade, or a rollout at the same version, has failed or shown no progress for too long.",
    page: "\
Progress is the latest of the rollout's start and a Node joining. With none for a policy's
`stalledAfter` (one hour by default, and longer for some kinds), or with a failure that the platform
reports, the rollout is stalled. One at the same version does not stall while it is paused, left to
`OnDelete` or kept still by a budget of zero. A version that the platform has turned down is reported
too. Only scans report this. For edits it has the opposite effect: a stalled rollout is open to its fix.

**What to do:** start with the machines that the message names. Drain timeouts, another template and
a later patch all pass while it is stalled.",
};

pub(super) fn inspect(scan: &ScanContext) -> Vec<Finding> {
    // A cluster is reported only when none of its members is to blame.
    let blames_member = scan.cluster.is_some_and(|cluster| {
        scan.state
            .is_some_and(|state| std::ptr::eq(state, &cluster.whole))
            && !cluster.culprit().queued
    });
    let stalled = scan.state.filter(|state| {
        (state.is_stalled() || state.was_turned_down())
            && !blames_member
            && !version_drift::has_drifted(scan)
    });
    let finding = |stalled| {
        Finding::new(&RULE, activity::situation(stalled))
            .details(activity::details(stalled, scan.view.now))
            .remedy(activity::next_step(stalled))
    };
    stalled.map(finding).into_iter().collect()
}
