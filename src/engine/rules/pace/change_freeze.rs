use jiff::Timestamp;

use super::{Start, about_edit, by_policy, come_back, finding};
use crate::engine::findings::Finding;
use crate::engine::model::text::shorten;
use crate::engine::model::{Action, Rule};
use crate::engine::policy::Freeze;
use crate::engine::rules::EditContext;

pub static RULE: Rule = Rule {
    id: "change-freeze",
    default: Action::Deny,
    summary: "An edit would start a rollout during a freeze.",
    page: "\
During one of a policy's `freezes`, no version change or rollout may start, even in a maintenance
window. What has begun may finish, and pools may still follow their control plane. Scaling, repairs,
rollbacks and the cure of a stalled upgrade pass at any time.

**What to do:** apply again when the freeze has ended. For an urgent fix, use the override.",
};

pub fn judge(edit: &EditContext) -> Vec<Finding> {
    let findings = look(&edit.starts, edit.view.now).into_iter();
    findings
        .map(|(starts, it)| about_edit(edit, &starts, it))
        .collect()
}

pub(super) fn look<'s, 'a>(
    starts: &'s [Start<'a>],
    now: Timestamp,
) -> Vec<(Vec<&'s Start<'a>>, Finding)> {
    let in_force = |start: &'s Start<'a>| {
        let policies = start.settings.pacing();
        policies.filter_map(move |it| Some((it.name.as_str(), it.freeze_at(now)?)))
    };
    let finding = |(policy, (freeze, starts)): (&str, (&Freeze, Vec<&'s Start<'a>>))| {
        let situation = format!("GuardPolicy {policy} has a freeze {}", describe(freeze));
        let finding = finding(&RULE, &starts, situation).details(come_back(&starts, now));
        (starts, finding)
    };
    by_policy(&RULE, starts, in_force)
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
