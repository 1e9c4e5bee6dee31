//! A field that holds a time, after which the machines that are older are replaced.

use jiff::Timestamp;

use super::{Effect, GroupEdit, Schedule, Template};
use crate::engine::change::{FieldChange, Reach};
use crate::engine::facts::Facts;
use crate::engine::fleet::View;
use crate::engine::profile::Role;

pub fn apply(edit: &mut GroupEdit, view: &View) {
    let time_of = |reach: &Reach| match reach {
        Reach::Older(time) => Some(*time),
        _ => None,
    };
    let times = edit.fields.iter().filter_map(|field| time_of(&field.reach));
    let Some(time) = times.max().filter(|_| edit.effect < Some(Effect::Delete)) else {
        return;
    };
    let mut rolling = edit.fields.iter().filter(|field| field.rolls());
    let is_alone = rolling.all(|field| time_of(&field.reach).is_some());
    if time > view.now {
        edit.schedule = Some(Schedule { time, is_alone });
        // To put off a rollout that is still to come asks for nothing new, but its time is paced.
        let old_time = |field: &&FieldChange| field.old.as_ref()?.as_str()?.parse().ok();
        let mut earlier = edit.fields.iter().map(old_time);
        if earlier.all(|old| old.is_some_and(|old| view.now < old && old < time)) {
            edit.template = Template::Same;
        }
    } else if is_alone {
        edit.spared = newer_machines(edit, time, view);
        if edit.spared > 0 && edit.count_machines(view) == Some(0) {
            (edit.template, edit.effect) = (Template::Same, None);
        }
    }
}

/// If the group's own time has come and finds machines that are older, how many it spares.
pub fn spared_when_due(edit: &GroupEdit, view: &View) -> Option<u32> {
    let time = (edit.facts.machine_group()?.scheduled).filter(|time| *time <= view.now)?;
    let is_older = |machine: &Facts| machine.created.is_some_and(|created| created < time);
    let newer = newer_machines(edit, time, view);
    (edit.own_machines(view).any(is_older) && Some(newer) < edit.count_machines(view))
        .then_some(newer)
}

/// A deployment goes by the age of a machine's set, and any other group by that of the machine.
fn newer_machines(edit: &GroupEdit, time: Timestamp, view: &View) -> u32 {
    let is_set = |facts: &&Facts| edit.is_pool() && facts.role() == Role::Pool;
    let sets: Vec<_> = (view.referrers(&edit.facts.id).filter(is_set))
        .filter_map(|set| Some((set.created?, set.machine_group()?.current?)))
        .collect();
    if sets.is_empty() {
        let machines = edit.own_machines(view);
        return machines
            .filter(|machine| machine.created >= Some(time))
            .count() as u32;
    }
    let newer = sets.into_iter().filter(|(created, _)| *created >= time);
    newer.map(|(_, size)| size).fold(0, u32::saturating_add)
}
