//! A field that holds a time, after which the machines that are older are replaced.

use super::{Effect, GroupEdit, Schedule, Template};
use crate::engine::change::{FieldChange, Reach};
use crate::engine::fleet::View;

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
        let newer = edit
            .own_machines(view)
            .filter(|machine| machine.created >= Some(time));
        edit.spared = newer.count() as u32;
        if edit.spared > 0 && edit.count_machines(view) == Some(0) {
            (edit.template, edit.effect) = (Template::Same, None);
        }
    }
}
