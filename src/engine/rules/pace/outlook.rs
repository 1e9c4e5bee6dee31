//! Where each policy's windows, freezes and slots stand, for `status`.

use jiff::Timestamp;
use serde::Serialize;

use super::{Slots, change_freeze, outside_window};
use crate::engine::fleet::View;
use crate::engine::model::text::duration;
use crate::engine::policy::GuardPolicy;

/// Where one policy's windows, freezes and slots stand.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PolicyOutlook {
    pub policy: String,
    /// All of the below, in words.
    pub lines: Vec<String>,
    pub window_open: Option<bool>,
    next_opening: Option<Timestamp>,
    pub frozen_until: Option<Timestamp>,
    pub clusters_at_once: Option<usize>,
    pub slots_taken_by: Vec<String>,
}

const MOST_CLUSTERS: usize = 5;

/// Of each policy that paces something in `namespace`, or anywhere.
pub fn outlook(view: &View, namespace: Option<&str>) -> Vec<PolicyOutlook> {
    if !view.policy.paces() {
        return Vec::new();
    }
    let (coverage, slots) = (view.coverage(namespace), Slots::default());
    let covers = |policy: &&GuardPolicy| coverage.contains_key(&*policy.name);
    let policies = view
        .policy
        .policies()
        .iter()
        .map(AsRef::as_ref)
        .filter(covers);
    let all = policies.map(|policy| PolicyOutlook::of(policy, view, &slots));
    all.filter(|outlook| !outlook.lines.is_empty()).collect()
}

impl PolicyOutlook {
    fn of(policy: &GuardPolicy, view: &View, slots: &Slots) -> Self {
        let (now, mut lines) = (view.now, Vec::new());
        let freeze = policy.freeze_at(now);
        lines.extend(freeze.map(|freeze| format!("frozen {}", change_freeze::describe(freeze))));
        let opening = policy.opening(now).map(|(opening, _)| opening);
        lines.extend(
            opening.map(|opening| match outside_window::next_opening(policy, now) {
                Some(next) => format!(
                    "the next window opens at {next}, in {}",
                    duration(opening.duration_since(now))
                ),
                None => "a maintenance window is open".to_owned(),
            }),
        );
        let coming = policy
            .spec
            .freezes
            .iter()
            .filter(|freeze| freeze.from > Some(now));
        let coming = coming.min_by_key(|freeze| freeze.from);
        let at_opening = opening.and_then(|opening| policy.freeze_at(opening.max(now)));
        lines.extend(match at_opening.filter(|freeze| freeze.from > Some(now)) {
            Some(freeze) => Some(format!(
                "by then it is frozen {}",
                change_freeze::describe(freeze)
            )),
            None => coming.and_then(|freeze| {
                let wait = duration(freeze.from?.duration_since(now));
                Some(format!(
                    "the next freeze begins in {wait}, and lasts {}",
                    change_freeze::describe(freeze)
                ))
            }),
        });
        let limit = policy
            .spec
            .limits
            .clusters_at_once
            .map(|limit| limit.get() as usize);
        let taken = limit
            .map(|_| slots.taken(&policy.name, view))
            .unwrap_or_default();
        lines.extend(limit.map(|limit| format!("slots taken: {} of {limit}", taken.len())));
        let holders = taken.iter().take(MOST_CLUSTERS);
        lines.extend(holders.map(|(cluster, doing)| format!("{cluster} {doing}")));
        Self {
            policy: policy.name.clone(),
            lines,
            window_open: opening.map(|opening| opening <= now),
            next_opening: opening.filter(|opening| *opening > now),
            frozen_until: freeze.map(|freeze| freeze.until),
            clusters_at_once: limit,
            slots_taken_by: taken.into_keys().map(str::to_owned).collect(),
        }
    }
}
