//! What the pace rules would say with no edit in sight, for `status` and `wait`.

use jiff::Timestamp;
use serde::Serialize;

use super::{Slots, Start, change_freeze, outside_window, too_many_rollouts};
use crate::engine::facts::Facts;
use crate::engine::findings::Finding;
use crate::engine::fleet::View;
use crate::engine::model::text::duration;
use crate::engine::policy::{GuardPolicy, Mode};

/// The findings that would refuse a rollout of `facts` now: for a cluster, of any of its members.
pub fn obstacles<'a>(view: &View<'a>, facts: &'a Facts, slots: &Slots) -> Vec<Finding> {
    let facts = view.owning_group(facts);
    let mut starts = vec![Start::of(view, facts, None)];
    if view
        .cluster_of(facts)
        .is_some_and(|cluster| cluster.id == facts.id)
    {
        let members = view
            .control_plane_of(facts)
            .into_iter()
            .chain(view.pools_of(facts));
        starts.extend(members.map(|member| Start::of(view, member, Some(facts))));
    }
    starts.retain(|start| start.settings.mode == Mode::Enforce);
    let found = [
        change_freeze::look(&starts, view.now),
        outside_window::look(&starts, view.now),
        too_many_rollouts::look(&starts, slots, view),
    ];
    let findings = found.into_iter().flatten().map(|(_, finding)| finding);
    findings.filter(Finding::denies).collect()
}

/// Where one policy's windows, freezes and slots stand.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PolicyOutlook {
    pub policy: String,
    /// All of the below, in words.
    pub lines: Vec<String>,
    window_open: Option<bool>,
    next_opening: Option<Timestamp>,
    frozen_until: Option<Timestamp>,
    clusters_at_once: Option<usize>,
    slots_taken_by: Vec<String>,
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
    all.filter(|it| !it.lines.is_empty()).collect()
}

impl PolicyOutlook {
    fn of(policy: &GuardPolicy, view: &View, slots: &Slots) -> Self {
        let (now, mut lines) = (view.now, Vec::new());
        let freeze = policy.freeze_at(now);
        lines.extend(freeze.map(|it| format!("frozen {}", change_freeze::describe(it))));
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
        let coming = opening.and_then(|it| policy.freeze_at(it.max(now)));
        let coming = coming.filter(|it| it.from > Some(now));
        lines.extend(
            coming.map(|it| format!("by then it is frozen {}", change_freeze::describe(it))),
        );
        let limit = policy
            .spec
            .limits
            .clusters_at_once
            .map(|it| it.get() as usize);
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
            frozen_until: freeze.map(|it| it.until),
            clusters_at_once: limit,
            slots_taken_by: taken.into_keys().map(str::to_owned).collect(),
        }
    }
}
