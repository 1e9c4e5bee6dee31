//! An impact as it is shown: what happens to whose machines, and the total.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use foldhash::HashMap;
use jiff::Timestamp;

use super::{AffectedGroup, Effect, Impact, resumed};
use crate::engine::change::{Change, Operation};
use crate::engine::facts::Facts;
use crate::engine::fleet::{Fleet, View};
use crate::engine::model::ObjectId;
use crate::engine::model::text::{count, list};
use crate::engine::policy::PolicySet;
use crate::engine::profile::Role;

/// What happens to one pool or control plane, or to a cluster whose topology breaks.
#[derive(Clone, Debug)]
pub struct PlanEntry {
    pub object: ObjectId,
    pub api_version: String,
    pub cluster: Option<ObjectId>,
    pub effect: Effect,
    pub machines: u32,
    pub causes: Vec<String>,
    /// Why the effect is not certain.
    pub doubt: Option<String>,
    /// The edited objects of the commit that are surely behind it. It is listed under one of them.
    pub edits: Vec<ObjectId>,
}

impl<'a> Impact<'a> {
    fn shown(&self, view: &View) -> impl Iterator<Item = (&AffectedGroup<'a>, Effect, u32)> {
        self.groups.iter().chain(&self.noted).filter_map(|group| {
            let (effect, machines) = (group.effect?, group.machines(view));
            // A control plane that shows no machines runs in a cloud, or as pods.
            let is_shown = match (effect, machines) {
                (Effect::Break, _) | (_, Some(1..)) => true,
                (Effect::Delete, _) | (_, None) if group.facts.role() == Role::Pool => true,
                (_, machines) => effect == Effect::MayReplace && machines.is_none(),
            };
            is_shown.then_some((group, effect, machines.unwrap_or(0)))
        })
    }

    pub fn total(&self, view: &View) -> PlanTotal {
        PlanTotal::of(
            self.shown(view).map(|(group, effect, machines)| {
                (effect, machines, group.cluster.map(|it| &it.id))
            }),
        )
    }
}

/// The plan of each change of one commit. A topology is compared before and after the whole commit,
/// and each of its members is listed once.
pub fn plan_commit(
    changes: &[Change],
    fleet: &Fleet,
    policy: &PolicySet,
    now: Timestamp,
) -> Vec<Vec<PlanEntry>> {
    let inputs = || {
        changes.iter().filter_map(|it| {
            it.after
                .as_ref()
                .filter(|after| after.topology_input.is_some())
        })
    };
    let afterwards = (inputs().count() > 1).then(|| {
        let mut fleet = fleet.clone();
        inputs().for_each(|after| fleet.insert(after.clone()));
        fleet
    });
    let mut chosen: HashMap<ObjectId, (bool, usize, usize, PlanEntry)> = HashMap::default();
    let mut edits: HashMap<ObjectId, Vec<ObjectId>> = HashMap::default();
    for (at, change) in changes.iter().enumerate() {
        let mut stored: Vec<&Facts> = change.before.iter().collect();
        let view = View::new(fleet, policy, now).with_fresh(&mut stored);
        let created = change
            .after
            .as_ref()
            .filter(|_| change.operation == Operation::Create);
        let Some(object) = change
            .before
            .as_ref()
            .or(created)
            .filter(|it| !it.marked.deleting)
        else {
            continue;
        };
        let mut impact = Impact::in_commit(change, object, &view, afterwards.as_ref());
        impact.noted.extend(resumed::groups(change, object, &view));
        for (place, (group, effect, machines)) in impact.shown(&view).enumerate() {
            if group.is_sure_of_fields {
                let behind = edits.entry(group.facts.id.clone()).or_default();
                behind.push(change.id.clone());
            }
            let is_better = |(is_sure, _, _, known): &(bool, _, _, PlanEntry)| {
                (effect, group.is_sure_of_fields, machines)
                    > (known.effect, *is_sure, known.machines)
            };
            if chosen.get(&group.facts.id).is_none_or(is_better) {
                chosen.insert(
                    group.facts.id.clone(),
                    (
                        group.is_sure_of_fields,
                        at,
                        place,
                        entry(group, effect, machines),
                    ),
                );
            }
        }
    }
    let mut chosen: Vec<_> = chosen.into_values().collect();
    chosen.sort_unstable_by_key(|(_, at, place, _)| (*at, *place));
    let mut plans = vec![Vec::new(); changes.len()];
    for (_, at, _, mut entry) in chosen {
        entry.edits = edits.remove(&entry.object).unwrap_or_default();
        plans[at].push(entry);
    }
    plans
}

fn entry(group: &AffectedGroup, effect: Effect, machines: u32) -> PlanEntry {
    let by_field = || {
        group
            .fields
            .iter()
            .filter(|it| it.rolls())
            .map(|it| format!("{} changes", it.path))
            .collect()
    };
    PlanEntry {
        object: group.facts.id.clone(),
        api_version: group.facts.api_version(),
        cluster: group.cluster.map(|it| it.id.clone()),
        effect,
        machines,
        causes: if group.causes.is_empty() {
            by_field()
        } else {
            group.causes.clone()
        },
        doubt: group.doubt.clone(),
        edits: Vec::new(),
    }
}

/// Reads as `replaces 450 machines in 150 clusters`.
#[derive(Debug, Default)]
pub struct PlanTotal {
    /// The machines, and the clusters that they are in.
    by_effect: BTreeMap<Effect, (u32, usize)>,
}

impl PlanTotal {
    fn of<'a>(entries: impl Iterator<Item = (Effect, u32, Option<&'a ObjectId>)>) -> Self {
        let mut by_effect: BTreeMap<_, (u32, BTreeSet<_>)> = BTreeMap::new();
        for (effect, machines, cluster) in entries {
            let (sum, clusters) = by_effect.entry(effect).or_default();
            *sum = sum.saturating_add(machines);
            clusters.extend(cluster);
        }
        let counted = by_effect
            .into_iter()
            .map(|(effect, (sum, clusters))| (effect, (sum, clusters.len())));
        Self {
            by_effect: counted.collect(),
        }
    }

    pub fn of_entries<'a>(entries: impl IntoIterator<Item = &'a PlanEntry>) -> Self {
        Self::of(
            entries
                .into_iter()
                .map(|it| (it.effect, it.machines, it.cluster.as_ref())),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.by_effect.is_empty()
    }
}

impl fmt::Display for PlanTotal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clause = |(effect, (machines, clusters)): (&Effect, &(u32, usize))| {
            let machines = match machines {
                0 => "machines".to_owned(),
                some => count(*some as usize, "machine"),
            };
            let place = if *clusters > 0 {
                format!(" in {}", count(*clusters, "cluster"))
            } else {
                String::new()
            };
            match effect {
                Effect::Break => format!("stops the topology of {}", count(*clusters, "cluster")),
                Effect::Delete => format!("deletes {machines}{place}"),
                Effect::Replace => format!("replaces {machines}{place}"),
                Effect::Update => format!("updates {machines} in place{place}"),
                Effect::MayReplace => format!("may replace {machines}{place}"),
            }
        };
        match self.is_empty() {
            true => f.write_str("replaces no machine"),
            false => f.write_str(&list(self.by_effect.iter().rev().map(clause), usize::MAX)),
        }
    }
}
