//! The rules that pace a fleet: how many rollouts may start, and when.
//!
//! They judge only what an edit starts, and each pool under its own policy.

pub mod change_freeze;
mod outlook;
pub mod outside_window;
mod slots;
mod starts;
pub mod too_many_rollouts;
pub mod wide_rollout;

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::EditContext;
use crate::engine::findings::{Detail, Finding, Remedy, Waiver};
use crate::engine::impact::fields_of;
use crate::engine::model::text::{count, duration};
use crate::engine::model::{Action, Rule};
pub use outlook::{PolicyOutlook, obstacles, outlook};
pub use slots::{Reservation, Slots};
pub use starts::{Start, starts};

/// Starts by the name of the policy that one of these rules minds them under, with what it minds.
type ByPolicy<'s, 'a, T> = BTreeMap<&'a str, (T, Vec<&'s Start<'a>>)>;

/// Sorts `starts` by what `minded` gives for each, leaving out those for which `rule` is off.
fn by_policy<'s, 'a, T, I: IntoIterator<Item = (&'a str, T)>>(
    rule: &Rule,
    starts: &'s [Start<'a>],
    minded: impl Fn(&'s Start<'a>) -> I,
) -> ByPolicy<'s, 'a, T> {
    let mut sorted = ByPolicy::new();
    for start in starts
        .iter()
        .filter(|it| it.settings.action(rule).is_some())
    {
        for (policy, what) in minded(start) {
            sorted
                .entry(policy)
                .or_insert((what, Vec::new()))
                .1
                .push(start);
        }
    }
    sorted
}

/// A finding that is as strict as the strictest policy of `starts` makes it.
fn finding(rule: &'static Rule, starts: &[&Start], situation: String) -> Finding {
    let denied = || {
        starts
            .iter()
            .filter(|it| it.settings.action(rule) == Some(Action::Deny))
    };
    let subject = match clusters(starts).as_slice() {
        [one] => format!("a rollout in {one}"),
        many => format!("rollouts in {}", count(many.len(), "cluster")),
    };
    // A class is judged in its own mode, which its clusters need not share.
    let is_spared = denied().all(|it| it.is_in_laxer_mode) && denied().next().is_some();
    Finding::new(rule, situation)
        .action(denied().next().map_or(Action::Warn, |_| Action::Deny))
        .waived(is_spared.then_some(Waiver::WarnMode))
        .refusal(format!("{subject} cannot start yet"))
        .caution(format!("this edit starts {subject}"))
}

/// Adds what the edit changed to a finding about `starts`.
fn about_edit(edit: &EditContext, starts: &[&Start], mut finding: Finding) -> Finding {
    let groups = starts
        .iter()
        .filter_map(|it| edit.impact.groups.get(it.group?));
    let mut changed = fields_of(edit.change, groups);
    changed.retain(|field| field.meaning.is_risky());
    let rest = std::mem::take(&mut finding.details);
    finding.changed(&changed).details(rest)
}

/// Their clusters, each once.
fn clusters<'s>(starts: &[&'s Start]) -> Vec<&'s str> {
    let mut names: Vec<_> = starts.iter().map(|it| it.cluster.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// When the calendar next lets all of `starts` begin, and how to wait for that.
fn come_back(starts: &[&Start], now: Timestamp) -> Vec<Detail> {
    let latest = starts.iter().map(|it| it.settings.next_start(now)).max();
    let when = latest.map(|next| {
        let text = format!(
            "{}, in {}",
            moment(next, &TimeZone::UTC),
            duration(next.duration_since(now))
        );
        Detail::new("May start", text)
    });
    // A freeze that has not begun has no finding to explain the wait.
    let policies = starts.iter().flat_map(|it| it.settings.pacing());
    let freezes = policies.flat_map(|policy| &policy.spec.freezes);
    let coming = freezes.filter(|it| it.from > Some(now) && Some(it.until) <= latest);
    let coming = coming.max_by_key(|freeze| freeze.until);
    let frozen = coming.map(|it| Detail::new("Then frozen", change_freeze::describe(it)));
    frozen.into_iter().chain(when).chain(wait(starts)).collect()
}

fn wait(starts: &[&Start]) -> Option<Detail> {
    let first = starts.first()?;
    Some(Detail::Remedy(Remedy::WaitToStart(first.facts.id.clone())))
}

/// A time in UTC, and as the clocks of `zone` show it.
fn moment(time: Timestamp, zone: &TimeZone) -> String {
    match zone.iana_name().filter(|name| *name != "UTC") {
        Some(name) => {
            let local = time.to_zoned(zone.clone());
            format!("{time:.0} ({} in {name})", local.strftime("%a %H:%M"))
        }
        None => format!("{time:.0}"),
    }
}
