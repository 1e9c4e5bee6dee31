use jiff::Timestamp;

use super::{Start, about_edit, by_policy, come_back, finding, moment};
use crate::engine::findings::{Detail, Finding};
use crate::engine::model::text::duration;
use crate::engine::model::{Action, Rule};
use crate::engine::policy::{GuardPolicy, Window};
use crate::engine::rules::EditContext;

pub static RULE: Rule = Rule {
    id: "outside-window",
    default: Action::Deny,
    summary: "An edit would start a rollout while no maintenance window is open.",
    page: "\
Where a policy has `windows`, a version change or a rollout may start only while one of them is open.
What has begun may finish after the window has closed, and pools may still follow their control
plane. Scaling, repairs, rollbacks and the cure of a stalled upgrade pass at any time.

**What to do:** apply again at the time that the message gives. `upgrade-guard wait --to-start` waits
for it. Flux retries by itself.",
};

const MOST_WINDOWS: usize = 5;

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
    let of_policy = |start: &Start<'a>| start.settings.windows().map(|it| (it.name.as_str(), it));
    let finding = |(policy, starts): (&GuardPolicy, Vec<&'s Start<'a>>)| {
        let situation = format!(
            "GuardPolicy {} has no maintenance window open until {}",
            policy.name,
            next_opening(policy, now)?
        );
        let windows = policy.spec.windows.iter().flatten().map(describe);
        let finding = finding(&RULE, &starts, situation)
            .details(Detail::some_of("Windows", windows, MOST_WINDOWS))
            .details(come_back(&starts, now));
        Some((starts, finding))
    };
    by_policy(&RULE, starts, of_policy)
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
