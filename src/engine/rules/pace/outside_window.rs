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
Where a policy has `windows`, a version change, a rollout or a deletion of machines may start only while one of them is open.
What has begun may finish after the window has closed, and pools may still follow their control
plane. Scaling, repairs, rollbacks and the fix of a stalled upgrade pass at any time.

**What to do:** apply again at the time that the message gives. `upgrade-guard wait --to-start` waits
for it. Flux retries by itself.",
};

const MOST_WINDOWS: usize = 5;

pub fn judge<'a>(edit: &EditContext<'a>) -> Vec<Finding> {
    let now = edit.view.now;
    let closed = |paced: &Paced<'a>| {
        let policy = paced.settings.windows()?;
        let mut times = paced.times.iter();
        let (time, opening) = times.find_map(|time| Some((*time, next_opening(policy, *time)?)))?;
        Some((policy.name.as_str(), (policy, time, opening)))
    };
    let finding = |((policy, time, opening), paced): ((&GuardPolicy, _, _), Vec<&Paced<'a>>)| {
        let from = if time == now {
            String::new()
        } else {
            format!("from {time:.0} ")
        };
        let situation = format!(
            "GuardPolicy {} has no maintenance window open {from}until {opening}",
            policy.name
        );
        let windows = policy.spec.windows.iter().flatten().map(describe);
        let finding = finding(&RULE, edit, &paced, situation).details(Detail::some_of(
            "Windows",
            windows,
            MOST_WINDOWS,
        ));
        come_back(finding, &paced, time, now)
    };
    by_policy(&RULE, edit, closed)
        .into_values()
        .map(finding)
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
