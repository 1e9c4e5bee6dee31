//! The rules that pace a fleet: how many rollouts may start, when, and in what order.
//!
//! They judge only what an edit starts, and each pool under its own policy.

pub mod change_freeze;
pub mod not_proven;
mod outlook;
pub mod outside_window;
mod paced;
mod proof;
mod slots;
pub mod stalled_elsewhere;
pub mod too_many_rollouts;
pub mod wide_rollout;

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::EditContext;
use crate::engine::findings::{Detail, Finding, Remedy};
pub use crate::engine::fleet::Reservation;
use crate::engine::model::Rule;
use crate::engine::model::text::{count, duration};
use crate::engine::plan::EditKind;
pub use outlook::{PolicyOutlook, outlook};
pub use paced::Paced;
#[cfg(test)]
pub use proof::summaries;
pub use proof::{CLASS_EDIT_LABEL, Target};
pub use slots::Slots;

/// Paced entries by the name of a policy that a rule applies to them, with that policy's setting.
type ByPolicy<'p, 'a, T> = BTreeMap<&'a str, (T, Vec<&'p Paced<'a>>)>;

/// Groups the paced entries by what `settings_of` gives for each, but for those where `rule` is off.
fn by_policy<'p, 'a, T, I: IntoIterator<Item = (&'a str, T)>>(
    rule: &Rule,
    edit: &'p EditContext<'a>,
    settings_of: impl Fn(&'p Paced<'a>) -> I,
) -> ByPolicy<'p, 'a, T> {
    let mut sorted = ByPolicy::new();
    for paced in (edit.paced.iter()).filter(|paced| paced.settings.action(rule).is_some()) {
        for (policy, setting) in settings_of(paced) {
            let (_, entries) = sorted.entry(policy).or_insert((setting, Vec::new()));
            entries.push(paced);
        }
    }
    sorted
}

/// A finding that is as strict as the strictest policy of `paced` makes it.
fn finding<'a>(
    rule: &'static Rule,
    edit: &EditContext<'a>,
    paced: &[&Paced<'a>],
    situation: String,
) -> Finding {
    let place = match clusters(paced).as_slice() {
        [one] => (*one).to_owned(),
        many => count(many.len(), "cluster"),
    };
    let rollouts = match clusters(paced).len() {
        1 => format!("a rollout in {place}"),
        _ => format!("rollouts in {place}"),
    };
    let (id, entries) = (&edit.object.id, || {
        paced.iter().map(|paced| paced.entry(edit))
    });
    let (refusal, caution) = if entries().all(|entry| entry.kind == EditKind::Delete) {
        (
            format!("machines in {place} cannot be deleted yet"),
            format!("this deletes machines in {place}"),
        )
    } else if entries().all(|entry| entry.loses_template()) {
        (
            format!("{id} cannot be deleted until {rollouts} can start"),
            format!("replacing {id} would start {rollouts}"),
        )
    } else {
        (
            format!("{rollouts} cannot start yet"),
            format!("this edit starts {rollouts}"),
        )
    };
    let settings = paced.iter().map(|paced| &paced.settings);
    edit.finding_for(rule, situation, entries().zip(settings))
        .refusal(refusal)
        .caution(caution)
}

/// Says when `paced` may begin, where the calendar refuses them at `time`.
fn come_back(finding: Finding, paced: &[&Paced], time: Timestamp, now: Timestamp) -> Finding {
    if time == now {
        return finding.details(next_start(paced, now));
    }
    let next = paced
        .iter()
        .map(|paced| paced.settings.next_start(time))
        .max();
    finding
        .refusal(format!("no rollout can be scheduled for {time:.0}"))
        .must_change()
        .details(next.map(|next| Detail::new("To pass", format!("schedule it for {next:.0}"))))
}

/// Their clusters, each once.
fn clusters<'s>(paced: &[&'s Paced]) -> Vec<&'s str> {
    let mut names: Vec<_> = paced.iter().map(|paced| paced.cluster.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// When the calendar next lets all of `paced` begin, and how to wait for that.
fn next_start(paced: &[&Paced], now: Timestamp) -> Vec<Detail> {
    let latest = paced
        .iter()
        .map(|paced| paced.settings.next_start(now))
        .max();
    let when = latest.map(|next| {
        let text = format!(
            "{}, in {}",
            moment(next, &TimeZone::UTC),
            duration(next.duration_since(now))
        );
        Detail::new("May start", text)
    });
    // A freeze that has not begun has no finding to explain the wait.
    let policies = paced.iter().flat_map(|paced| paced.settings.pacing());
    let freezes = policies.flat_map(|policy| &policy.spec.freezes);
    let coming = freezes.filter(|freeze| freeze.from > Some(now) && Some(freeze.until) <= latest);
    let coming = coming.max_by_key(|freeze| freeze.until);
    let frozen = coming.map(|freeze| Detail::new("Then frozen", change_freeze::describe(freeze)));
    frozen.into_iter().chain(when).chain(wait(paced)).collect()
}

fn wait(paced: &[&Paced]) -> Option<Detail> {
    let first = paced.first()?;
    Some(Detail::Remedy(Remedy::WaitToStart(
        first.facts.id.clone(),
        String::new(),
    )))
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
