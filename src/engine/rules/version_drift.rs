use super::{Action, DenialSort, Rule, ScanContext};
use crate::engine::findings::Finding;
use crate::engine::profile::Role;

pub static RULE: Rule = Rule {
    id: "version-drift",
    default: Action::Deny,
    sort: DenialSort::MustChange,
    summary: "A pool has reported no activity for a long time, yet runs another version than it asks for.",
    page: "\
The platform takes the upgrade to be over, or never began it, so nothing will finish it. This is the
state in which an edit in mid-upgrade can leave a pool. It is reported once the pool has been quiet
for a policy's `stalledAfter`. Only scans report this.

**What to do:** read the pool's conditions and its controller's log. If they show nothing, create a
new pool on the right version and delete this one: both always pass.",
};

pub(super) fn has_drifted(scan: &ScanContext) -> bool {
    let Some((pool, group)) = scan.state.zip(scan.object.machine_group()) else {
        return false;
    };
    let quiet = group
        .idle_since
        .is_some_and(|since| scan.view.now.duration_since(since) >= scan.settings.stalled_after);
    let reports_activity = group.upgrading || group.rolling || group.failure.is_some();
    scan.object.role() == Role::Pool
        && pool.is_under_way()
        && pool.from.is_some()
        && pool.to.is_some()
        && quiet
        && !reports_activity
}

pub(super) fn inspect(scan: &ScanContext) -> Vec<Finding> {
    let finding = || {
        let pool = scan.state.filter(|_| has_drifted(scan))?;
        let (from, to, since) = (
            pool.from.as_ref()?,
            pool.to.as_ref()?,
            pool.facts.machine_group()?.idle_since?,
        );
        let finding = Finding::new(&RULE, format!("{} asks for {to} but runs {from}, and has reported no activity since {since}", pool.facts.id))
            .detail("Why", "its platform takes the upgrade to be over, so nothing will finish it")
            .detail("Next", format!("read its controller's log; failing that, create a new pool on {to} and delete this one"));
        Some(finding)
    };
    finding().into_iter().collect()
}
