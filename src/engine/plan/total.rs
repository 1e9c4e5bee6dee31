//! A plan as it is printed: what happens to whose machines, and the total.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::iter::Sum;

use foldhash::HashMap;
use jiff::Timestamp;

use super::{Draft, Effect, GroupEdit, PlanEntry};
use crate::engine::change::{Change, Meaning, Operation};
use crate::engine::facts::{Facts, Relation};
use crate::engine::fleet::{Fleet, View};
use crate::engine::model::ObjectId;
use crate::engine::model::text::{count, list};
use crate::engine::policy::PolicySet;
use crate::engine::profile::Role;
use crate::engine::topology::TopologyChange;

/// What happens to one pool or control plane, or to a cluster whose topology breaks.
#[derive(Clone, Debug)]
pub struct PlanLine {
    pub object: ObjectId,
    pub api_version: String,
    pub cluster: Option<ObjectId>,
    pub effect: Effect,
    pub machines: MachineCount,
    pub causes: Vec<String>,
    pub uncertain_because: Option<String>,
    /// The edited objects of the commit that are surely behind it. It is listed under one of them.
    pub edits: Vec<ObjectId>,
}

impl PlanLine {
    /// For an edit of `facts` whose effect cannot be worked out at all.
    pub fn unknown(facts: &Facts, reason: String) -> Self {
        Self {
            object: facts.id.clone(),
            api_version: facts.api_version(),
            cluster: None,
            effect: Effect::MayReplace,
            machines: MachineCount::UNKNOWN,
            causes: Vec::new(),
            uncertain_because: Some(reason),
            edits: Vec::new(),
        }
    }
}

/// Reads as `4 machines`, `between 2 and 50 machines` or `all nodes of 2 pools`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MachineCount {
    pub least: u32,
    /// `None` if some group does not say how many it has.
    pub most: Option<u32>,
    /// The number of groups, if all are pools that do not say.
    uncounted_pools: Option<u32>,
}

impl MachineCount {
    pub const UNKNOWN: Self = Self {
        least: 0,
        most: None,
        uncounted_pools: None,
    };

    pub fn between(least: u32, most: u32) -> Self {
        Self {
            least,
            most: Some(most),
            uncounted_pools: None,
        }
    }
}

impl Sum for MachineCount {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        let add = |one: Option<u32>, other: Option<u32>| Some(one?.saturating_add(other?));
        let sum = counts.reduce(|sum, next| Self {
            least: sum.least.saturating_add(next.least),
            most: add(sum.most, next.most),
            uncounted_pools: add(sum.uncounted_pools, next.uncounted_pools),
        });
        sum.unwrap_or(Self::between(0, 0))
    }
}

impl fmt::Display for MachineCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let machines = |number| count(number as usize, "machine");
        match (self.least, self.most, self.uncounted_pools) {
            (_, _, Some(pools)) => write!(f, "all nodes of {}", count(pools as usize, "pool")),
            (0, None | Some(0), _) => f.write_str("machines"),
            (least, None, _) => write!(f, "at least {}", machines(least)),
            (least, Some(most), _) if least == most => f.write_str(&machines(least)),
            (least, Some(most), _) => write!(f, "between {least} and {}", machines(most)),
        }
    }
}

impl GroupEdit<'_> {
    /// Its effect and the count of its `machines`, if it is worth a line.
    fn shown(&self, machines: Option<u32>, view: &View) -> Option<(Effect, MachineCount)> {
        let effect = self.effect?;
        Some(match machines {
            Some(0) if effect != Effect::Delete || !self.is_pool() => return None,
            Some(machines) => (effect, MachineCount::between(machines, machines)),
            None if effect == Effect::Break => (effect, MachineCount::between(0, 0)),
            None if self.is_pool() => {
                let uncounted_pools = Some(1);
                (
                    effect,
                    MachineCount {
                        uncounted_pools,
                        ..MachineCount::UNKNOWN
                    },
                )
            }
            None if matches!(effect, Effect::MayReplace | Effect::Delete) => {
                (effect, MachineCount::UNKNOWN)
            }
            None if !self.has_unseen_machines(view) => return None,
            None if self.facts.role() != Role::Cluster => (effect, MachineCount::UNKNOWN),
            None => (Effect::MayReplace, MachineCount::UNKNOWN),
        })
    }

    /// For a cluster or a control plane that counts no machines. If it has none, it runs in a
    /// cloud or as pods.
    fn has_unseen_machines(&self, view: &View) -> bool {
        let facts = self.facts;
        match facts.role() {
            Role::Cluster if facts.kind.local => view.pools_of(facts).is_empty(),
            Role::Cluster => {
                let control_plane = facts.link(&Relation::ControlPlane);
                facts.topology_input.is_some()
                    || control_plane.is_some_and(|id| view.get(id).is_none())
            }
            _ => facts.templates().next().is_some(),
        }
    }

    fn line(&self, view: &View) -> Option<PlanLine> {
        let (effect, machines) = self.shown(self.count_machines(view), view)?;
        let mut causes = self.causes.clone();
        if causes.is_empty() {
            let fields = self.fields.iter();
            let rolling = fields.filter(|field| field.rolls() || field.meaning == Meaning::Unknown);
            causes.extend(rolling.map(|field| format!("{} changes", field.path)));
        }
        Some(PlanLine {
            object: self.facts.id.clone(),
            api_version: self.facts.api_version(),
            cluster: self.cluster.map(|cluster| cluster.id.clone()),
            effect,
            machines,
            causes,
            uncertain_because: (self.uncertain_because.clone()).or_else(|| {
                (Some(effect) != self.effect)
                    .then(|| "the state lacks its control plane or pools".into())
            }),
            edits: Vec::new(),
        })
    }
}

/// The plan of each change of one commit. A topology is compared before and after the whole commit,
/// and each of its members is listed once.
pub fn plan_commit(
    changes: &[Change],
    fleet: &Fleet,
    policy: &PolicySet,
    now: Timestamp,
) -> Vec<Vec<PlanLine>> {
    let edited = || changes.iter().filter_map(|change| change.after.as_ref());
    let inputs = || edited().filter(|after| after.topology_input.is_some());
    let afterwards = (inputs().count() > 1).then(|| {
        let mut fleet = fleet.clone();
        inputs().for_each(|after| fleet.insert(after.clone()));
        fleet
    });
    // For each group, its weightiest line: by weight, the change's position, and the line's.
    let mut chosen: HashMap<ObjectId, (_, (usize, usize), PlanLine)> = HashMap::default();
    let mut edits: HashMap<ObjectId, Vec<ObjectId>> = HashMap::default();
    for (at, change) in changes.iter().enumerate() {
        let mut stored: Vec<&Facts> = change.before.iter().collect();
        let view = View::new(fleet, policy, now).with_fresh(&mut stored);
        let object = match change.operation {
            Operation::Create => change.after.as_ref(),
            _ => view.get(&change.id),
        };
        let Some(object) = object.filter(|object| !object.marked.deleting) else {
            continue;
        };
        let draft = Draft::of(change, object, &view, afterwards.as_ref());
        for (place, edit) in draft.edits.iter().enumerate() {
            let Some(line) = edit.line(&view) else {
                continue;
            };
            if edit.is_sure_of_fields {
                edits
                    .entry(line.object.clone())
                    .or_default()
                    .push(change.id.clone());
            }
            let weight = (line.effect, edit.is_sure_of_fields, line.machines);
            if (chosen.get(&line.object)).is_none_or(|(known, ..)| weight > *known) {
                chosen.insert(line.object.clone(), (weight, (at, place), line));
            }
        }
    }
    let mut chosen: Vec<_> = chosen.into_values().collect();
    chosen.sort_unstable_by_key(|(_, position, _)| *position);
    let mut plans = vec![Vec::new(); changes.len()];
    for (_, (at, _), mut line) in chosen {
        line.edits = edits.remove(&line.object).unwrap_or_default();
        plans[at].push(line);
    }
    plans
}

/// Reads as `replaces 450 machines in 150 clusters`.
#[derive(Debug, Default)]
pub struct PlanTotal {
    /// The machines, and the clusters that they are in.
    by_effect: BTreeMap<Effect, (MachineCount, usize)>,
    /// Why some topologies were not computed, if the review's time or budget ran out.
    pub cut_short: Option<&'static str>,
}

impl PlanTotal {
    fn of<'a>(
        entries: impl Iterator<
            Item = (
                Effect,
                MachineCount,
                Option<&'a ObjectId>,
                &'a Option<String>,
            ),
        >,
    ) -> Self {
        let mut cut_short = None;
        let mut by_effect: BTreeMap<_, (Vec<_>, BTreeSet<_>)> = BTreeMap::new();
        for (effect, machines, cluster, reason) in entries {
            cut_short = cut_short.or_else(|| TopologyChange::limit_in(reason.as_ref()?));
            let (counts, clusters) = by_effect.entry(effect).or_default();
            counts.push(machines);
            clusters.extend(cluster);
        }
        let counted = by_effect.into_iter().map(|(effect, (counts, clusters))| {
            (effect, (counts.into_iter().sum(), clusters.len()))
        });
        Self {
            by_effect: counted.collect(),
            cut_short,
        }
    }

    pub(super) fn of_edits(edits: &[PlanEntry], view: &View) -> Self {
        Self::of(edits.iter().filter_map(|edit| {
            let (effect, machines) = edit.shown(edit.machines, view)?;
            Some((
                effect,
                machines,
                edit.cluster.map(|cluster| &cluster.id),
                &edit.uncertain_because,
            ))
        }))
    }

    pub fn of_entries<'a>(entries: impl IntoIterator<Item = &'a PlanLine>) -> Self {
        Self::of(entries.into_iter().map(|line| {
            (
                line.effect,
                line.machines,
                line.cluster.as_ref(),
                &line.uncertain_because,
            )
        }))
    }

    pub fn is_empty(&self) -> bool {
        self.by_effect.is_empty()
    }
}

impl fmt::Display for PlanTotal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clause = |(effect, (machines, clusters)): (&Effect, &(MachineCount, usize))| {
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
                Effect::MayReplace => match self.cut_short {
                    Some(reason) => {
                        format!("may replace {machines}{place} (not computed, as {reason})")
                    }
                    None => format!("may replace {machines}{place}"),
                },
            }
        };
        match self.is_empty() {
            true => f.write_str("replaces no machine"),
            false => f.write_str(&list(self.by_effect.iter().rev().map(clause), usize::MAX)),
        }
    }
}
