use jiff::Timestamp;

use super::{Paced, by_policy, come_back, finding, moment};
use crate::engine::findings::{Detail, Finding};
use crate::engine::model::text::duration;
use crate::engine::model::{Action, DenialSort, Rule};
use crate::engine::policy::{GuardPolicy, Window};
use crate::engine::rules::EditContext;

pub static RULE: Rule = Rule {
    id: "outside-window",
    default: Action::Deny,
    sort: DenialSort::WillWait,
    summary: "An edit would start a rollout while no maintenance window is open.",
    page: "\
Where a policy has `windows`, a version change or a rollout may start only while one of them is open.
What has begun may finish after the window has closed, and pools may still follow their control
plane. Scaling, repairs, rollbacks and the fix of a stalled upgrade pass at any time.

**What to do:** apply again at the time that the message gives. `upgrade-guard wait --to-start` waits
for it. Flux retries by itself.",
};

const MOST_WINDOWS: usize = 5;

pub fn judge<'a>(edit: &EditContext<'a>) -> Vec<Finding> {
    let now = edit.view.now;
    let of_policy =
        |paced: &Paced<'a>| (paced.settings.windows()).map(|policy| (policy.name.as_str(), policy));
    let finding = |(policy, paced): (&GuardPolicy, Vec<&Paced<'a>>)| {
        let (name, opening) = (&policy.name, next_opening(policy, now)?);
        let situation =
            format!("GuardPolicy {name} has no maintenance window open until {opening}");
        let windows = policy.spec.windows.iter().flatten().map(describe);
        let finding = finding(&RULE, edit, &paced, situation).details(Detail::some_of(
            "Windows",
            windows,
            MOST_WINDOWS,
        ));
        Some(finding.details(come_back(&paced, now)))
    };
    by_policy(&RULE, edit, of_policy)
        .into_values()
        .filter_map(finding)
        .collect()
}

/// `None` while a window is open.
pub(super) fn next_opening(policy: &GuardPolicy, now: Timestamp) -> Option<String> {
    let (opening, window) = policy.opening(now).filter(|(opening, _)| *opening > now)?;
    Some(moment(opening, &window.zone()))
}

fn describe(window: &Window) -> String {
    let (length, zone) = (duration(window.duration.0), window.zone());
    let zone = zone.iana_name().unwrap_or("UTC");
    format!("\"{}\" in {zone}, for {length}", window.schedule.text)
}
