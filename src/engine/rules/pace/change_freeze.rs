use super::{Paced, by_policy, come_back, finding};
use crate::engine::findings::Finding;
use crate::engine::model::text::shorten;
use crate::engine::model::{Action, DenialSort, Rule};
use crate::engine::policy::Freeze;
use crate::engine::rules::EditContext;

pub static RULE: Rule = Rule {
    id: "change-freeze",
    default: Action::Deny,
    sort: DenialSort::WillWait,
    summary: "An edit would start a rollout during a freeze.",
    page: "\
During one of a policy's `freezes`, no version change or rollout may start and no pool may be deleted,
even in a maintenance window. A `rollout.after` that is still to come is judged at that time. What has begun may finish, and pools may still follow their control plane. Scaling, repairs,
rollbacks and the fix of a stalled upgrade pass at any time.

**What to do:** apply again when the freeze has ended. For an urgent fix, use the override.",
};

pub fn judge<'a>(edit: &EditContext<'a>) -> Vec<Finding> {
    let now = edit.view.now;
    let in_force = |paced: &Paced<'a>| {
        let in_force = paced.settings.pacing().filter_map(|policy| {
            let mut times = paced.times.iter();
            let found = times.find_map(|time| Some((*time, policy.freeze_at(*time)?)))?;
            Some((policy.name.as_str(), found))
        });
        Vec::from_iter(in_force)
    };
    let finding = |(policy, ((time, freeze), paced)): (&str, ((_, &Freeze), Vec<&Paced<'a>>))| {
        let situation = format!("GuardPolicy {policy} has a freeze {}", describe(freeze));
        come_back(finding(&RULE, edit, &paced, situation), &paced, time, now)
    };
    by_policy(&RULE, edit, in_force)
        .into_iter()
        .map(finding)
        .collect()
}

pub(super) fn describe(freeze: &Freeze) -> String {
    match freeze.reason.as_str() {
        "" => format!("until {:.0}", freeze.until),
        reason => format!("until {:.0} ({})", freeze.until, shorten(reason, 200)),
    }
}
