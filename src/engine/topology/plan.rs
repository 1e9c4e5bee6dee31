//! Comparing a topology before and after an edit, member by member.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;
use serde_json::Value;
use smol_str::SmolStr;

use super::blame::Blame;
use super::class::{Class, ClassPart, Holder, Slot, TemplateRef, failure_domains};
use super::cluster::Topology;
use super::copy::{self, CopyChange, TemplateCopy};
use super::patches::{Evaluations, PatchStep};
use super::variables::{self, Values, Visible};
use super::{
    Cause, Differ, Fault, LiveNames, Member, MemberChange, TopologyChange, TopologyInput,
    fingerprint, first_of, text,
};
use crate::engine::model::ObjectId;

/// Past this many remembered results they are dropped, so that memory does not grow with the fleet.
const MOST_REMEMBERED: usize = 4096;

const LATE: &str = "the guard ran out of time";

/// One cluster, before or after an edit.
#[derive(Clone, Copy)]
pub struct TopologySources<'a, 'l> {
    pub id: &'a ObjectId,
    pub cluster: &'a TopologyInput,
    pub class: &'a ObjectId,
    /// Finds the class and its templates.
    pub find: &'l dyn Fn(&ObjectId) -> Option<&'a TopologyInput>,
}

/// Compares any number of clusters, and renders each distinct input once.
pub struct Planner<'a> {
    differ: Differ<'a>,
    is_late: &'a dyn Fn() -> bool,
    /// By the topology input's address, as are the templates.
    classes: HashMap<usize, Rc<(Class, Vec<String>)>>,
    templates: HashMap<usize, Rc<Value>>,
    evaluations: Evaluations,
    copies: HashMap<u64, Rc<CopyChange>>,
}

/// One side of the comparison.
struct Side<'s, 'a> {
    inputs: TopologySources<'a, 's>,
    topology: Topology<'s>,
    class: &'s Class,
    values: Values,
    /// The variables that do not fit, and the selectors that match nothing.
    faults: BTreeSet<String>,
    /// The patches that have failed until now, and so were never applied.
    skipped: BTreeSet<SmolStr>,
}

/// The infrastructure cluster or a member, on one side.
struct Placed<'s, 'a> {
    side: &'s Side<'s, 'a>,
    part: &'s ClassPart,
    entry: &'s Value,
    visible: Visible<'s>,
}

/// What one pass over a cluster has found besides its members' changes.
#[derive(Default)]
struct Notes {
    /// The overrides that do not fit, before and after.
    faults: [BTreeSet<String>; 2],
    mended: BTreeSet<SmolStr>,
}

impl<'a> Planner<'a> {
    /// Once `is_late` says so, nothing more is computed.
    pub fn new(differ: Differ<'a>, is_late: &'a dyn Fn() -> bool) -> Self {
        Self {
            differ,
            is_late,
            classes: HashMap::default(),
            templates: HashMap::default(),
            evaluations: HashMap::default(),
            copies: HashMap::default(),
        }
    }

    pub fn compare(
        &mut self,
        old: TopologySources<'a, '_>,
        new: TopologySources<'a, '_>,
        names: &dyn Fn(&Member) -> LiveNames<'a>,
    ) -> TopologyChange {
        if (self.is_late)() {
            return TopologyChange::Unknown(LATE.into());
        }
        if self.evaluations.len() + self.copies.len() > MOST_REMEMBERED {
            self.evaluations.clear();
            self.copies.clear();
        }
        let (old_class, new_class) = match (self.class(&old), self.class(&new)) {
            (Some(old), Some(new)) => (old, new),
            (found, _) => {
                let missing = if found.is_none() {
                    old.class
                } else {
                    new.class
                };
                return TopologyChange::Unknown(format!("{missing} was not found"));
            }
        };
        let old_body = old.cluster.parse();
        let new_body = (old.cluster != new.cluster).then(|| new.cluster.parse());
        let mut old = Side::new(old, &old_body, &old_class);
        let new = Side::new(new, new_body.as_ref().unwrap_or(&old_body), &new_class);
        if let Some(fault) = new.faults.difference(&old.faults).next() {
            return TopologyChange::Breaks(fault.clone());
        }
        if let Some(name) = variables::hidden_and_redefined([old.class, new.class], &new.values) {
            return TopologyChange::Unknown(format!(
                "the snapshot hides the value of {name}, whose schema changes"
            ));
        }
        let is_strange = |name: &&String| {
            old.values.get(*name) != new.values.get(*name)
                && new.faults.contains(&variables::undefined(name))
        };
        if let Some(name) = new.values.keys().find(is_strange) {
            return TopologyChange::Unknown(variables::undefined(name));
        }
        loop {
            let mut notes = Notes::default();
            let members = match self.members(&old, &new, names, &mut notes) {
                Ok(members) => members,
                Err(Fault::Fails(cause)) => return TopologyChange::Breaks(cause),
                Err(Fault::Unknown(cause)) => return TopologyChange::Unknown(cause),
            };
            let [before, after] = notes.faults;
            if let Some(fault) = after.difference(&before).next() {
                return TopologyChange::Breaks(fault.clone());
            }
            if notes.mended.is_empty() {
                let fits_again = before.len() > after.len()
                    || old
                        .faults
                        .iter()
                        .any(|it| !new.faults.contains(it) && !old_class.1.contains(it));
                let mends = fits_again || !old.skipped.is_empty();
                return TopologyChange::Computed { members, mends };
            }
            old.skipped.extend(notes.mended);
        }
    }

    /// The class, and what is wrong with its selectors.
    fn class(&mut self, inputs: &TopologySources<'a, '_>) -> Option<Rc<(Class, Vec<String>)>> {
        let topology_input = (inputs.find)(inputs.class)?;
        let read = || {
            let class = Class::read(&inputs.class.namespace, &topology_input.parse());
            let idle = class.idle_selectors();
            Rc::new((class, idle))
        };
        Some(
            self.classes
                .entry(topology_input.address())
                .or_insert_with(read)
                .clone(),
        )
    }

    fn template(&mut self, side: &Side<'_, 'a>, template: &TemplateRef) -> Option<Rc<Value>> {
        let topology_input = (side.inputs.find)(&template.id)?;
        let known = self.templates.entry(topology_input.address());
        Some(
            known
                .or_insert_with(|| topology_input.parse().into())
                .clone(),
        )
    }

    fn members(
        &mut self,
        old: &Side<'_, 'a>,
        new: &Side<'_, 'a>,
        names: &dyn Fn(&Member) -> LiveNames<'a>,
        notes: &mut Notes,
    ) -> Result<Vec<(Member, MemberChange)>, Fault> {
        let mut changes = Vec::new();
        let mut compare = |member: Option<Member>,
                           before: Option<(&ClassPart, &Value)>,
                           (part, entry): (&ClassPart, &Value)| {
            if (self.is_late)() {
                return Err(Fault::Unknown(LATE.into()));
            }
            let names = member.as_ref().map_or(LiveNames::UNKNOWN, names);
            let before = before
                .map(|(part, entry)| self.place(old, part, entry, &names, &mut notes.faults[0]));
            let after = self.place(new, part, entry, &names, &mut notes.faults[1]);
            let causes = self
                .causes(before.as_ref(), &after, &mut notes.mended)
                .map_err(Fault::Fails)?;
            let member = member.filter(|_| !causes.is_empty());
            changes.extend(member.map(|member| (member, MemberChange::Rolls(causes))));
            Ok(())
        };
        let [before, after] = [old, new].map(|it| (&it.class.infrastructure, &Value::Null));
        compare(None, Some(before), after)?;
        let [before, after] =
            [old, new].map(|it| (&it.class.control_plane, &it.topology.spec()["controlPlane"]));
        compare(Some(Member::ControlPlane), Some(before), after)?;

        let mut earlier: HashMap<_, _> = old
            .topology
            .pools()
            .map(|(member, _, entry)| (member, entry))
            .collect();
        let mut strays = Vec::new();
        for (member, kind, entry) in new.topology.pools() {
            let stored = earlier.remove(&member);
            let before = stored
                .and_then(|entry| Some((old.class.worker(kind, text(&entry["class"]))?, entry)));
            let class = text(&entry["class"]);
            match new.class.worker(kind, class) {
                Some(part) => compare(Some(member), before, (part, entry))?,
                None if before.is_none() && stored.is_some_and(|it| it["class"] == class) => {
                    let doubt = Some(format!("the class lacks its worker class, {class}"));
                    strays.push((
                        member,
                        MemberChange::Rolls(vec![Cause {
                            doubt,
                            ..Cause::default()
                        }]),
                    ));
                }
                None => {
                    return Err(Fault::Fails(format!(
                        "pool {} is of the worker class {class}, which {} lacks",
                        text(&entry["name"]),
                        new.inputs.class
                    )));
                }
            }
        }
        changes.append(&mut strays);
        let removed = old
            .topology
            .pools()
            .filter(|(member, ..)| earlier.contains_key(member));
        changes.extend(removed.map(|(member, ..)| (member, MemberChange::Removed)));
        Ok(changes)
    }

    fn place<'s>(
        &mut self,
        side: &'s Side<'s, 'a>,
        part: &'s ClassPart,
        entry: &'s Value,
        names: &LiveNames,
        faults: &mut BTreeSet<String>,
    ) -> Placed<'s, 'a> {
        let own = part
            .templates
            .iter()
            .find(|it| it.slot == Slot::ControlPlane);
        let own = own
            .and_then(|it| self.template(side, it))
            .unwrap_or_default();
        let visible = Visible {
            cluster: &side.values,
            overrides: variables::resolve(
                side.class,
                &entry["variables"]["overrides"],
                false,
                faults,
            ),
            builtin: side.topology.builtin(
                part,
                entry,
                &own["spec"]["template"]["metadata"],
                names,
            ),
        };
        Placed {
            side,
            part,
            entry,
            visible,
        }
    }

    /// Why a member's machines are replaced. A new member has none, but its patches can fail.
    fn causes(
        &mut self,
        old: Option<&Placed<'_, 'a>>,
        new: &Placed<'_, 'a>,
        mended: &mut BTreeSet<SmolStr>,
    ) -> Result<Vec<Cause>, String> {
        let mut causes = old.map(|old| own_fields(old, new)).unwrap_or_default();
        for template in &new.part.templates {
            let earlier = old.and_then(|old| {
                Some((
                    old,
                    old.part
                        .templates
                        .iter()
                        .find(|it| it.slot == template.slot)?,
                ))
            });
            causes.extend(self.copy_causes(earlier, (new, template), mended)?);
        }
        if matches!(new.part.holder, Holder::Workers(kind, _) if !kind.rotates) {
            for cause in &mut causes {
                cause
                    .doubt
                    .get_or_insert_with(|| "the pool's provider decides".into());
            }
        }
        causes.dedup();
        Ok(causes)
    }

    fn copy_causes(
        &mut self,
        old: Option<(&Placed<'_, 'a>, &TemplateRef)>,
        (new, template): (&Placed<'_, 'a>, &TemplateRef),
        mended: &mut BTreeSet<SmolStr>,
    ) -> Result<Vec<Cause>, String> {
        let new_steps = new.steps(template, &mut self.evaluations);
        let new_body = self.template(new.side, template);
        let old_steps = old
            .map(|(old, it)| old.steps(it, &mut self.evaluations))
            .unwrap_or_default();
        let (old_body, old_template) = match old {
            Some((old, it)) => (self.template(old.side, it), it),
            None => (new_body.clone(), template),
        };
        let same_body = match (&old_body, &new_body) {
            (Some(old), Some(new)) => {
                old_template.id.kind == template.id.kind && (Rc::ptr_eq(old, new) || old == new)
            }
            _ => old_template.id == template.id && old_body.is_none() && new_body.is_none(),
        };
        let steps = [&*old_steps, &*new_steps];
        let fingerprints =
            steps.map(|it| it.iter().map(|step| step.fingerprint).collect::<Vec<_>>());
        if same_body && fingerprints[0] == fingerprints[1] {
            return Ok(Vec::new());
        }

        let change = match old_body.as_ref().zip(new_body.as_ref()) {
            Some((before, after)) => {
                let key = (
                    Rc::as_ptr(before),
                    Rc::as_ptr(after),
                    template.slot,
                    &old_template.api_version,
                    &template.api_version,
                    &fingerprints,
                );
                let compare = || {
                    let old = TemplateCopy {
                        template: old_template,
                        body: before,
                        steps: steps[0],
                    };
                    let new = TemplateCopy {
                        template,
                        body: after,
                        steps: steps[1],
                    };
                    Rc::new(copy::compare(&old, &new, self.differ))
                };
                self.copies
                    .entry(fingerprint(key))
                    .or_insert_with(compare)
                    .clone()
            }
            None => Rc::new(CopyChange {
                fields: Vec::new(),
                differs_unseen: true,
                failures: steps.map(copy::failures_of_values),
            }),
        };
        let only_on = |side: usize| {
            let (own, other) = (steps[side], steps[1 - side]);
            let others = &change.failures[1 - side];
            let failures = change.failures[side]
                .iter()
                .map(move |(at, cause)| (&own[*at], cause));
            failures
                .filter(move |(step, _)| others.iter().all(|(at, _)| other[*at].path != step.path))
        };
        if let Some((step, cause)) = only_on(1).next() {
            return Err(format!("patch {} {cause}", step.patch.name));
        }
        mended.extend(only_on(0).map(|(step, _)| step.patch.name.clone()));
        let Some((old, _)) = old else {
            return Ok(Vec::new());
        };
        let missing = [(&new_body, template), (&old_body, old_template)]
            .into_iter()
            .find(|(body, _)| body.is_none());
        let blame = Blame {
            visible: [&old.visible, &new.visible],
            template,
            steps,
            same_body,
        };
        Ok(match old_template.id.kind == template.id.kind {
            true => blame.causes(
                &change,
                missing.map(|(_, it)| format!("{} was not found", it.id)),
            ),
            false => vec![blame.template_cause("kind".into(), None)],
        })
    }
}

impl<'s, 'a> Side<'s, 'a> {
    fn new(
        inputs: TopologySources<'a, 's>,
        body: &'s Value,
        (class, idle): &'s (Class, Vec<String>),
    ) -> Self {
        let topology = Topology {
            id: inputs.id,
            class: inputs.class,
            body,
        };
        let mut faults: BTreeSet<_> = idle.iter().cloned().collect();
        let version = &topology.spec()["version"];
        if !class.versions.is_empty() && !class.versions.contains(version) {
            faults.insert(format!(
                "the class does not list the version {}",
                text(version)
            ));
        }
        let values = variables::resolve(class, &topology.spec()["variables"], true, &mut faults);
        Self {
            inputs,
            topology,
            class,
            values,
            faults,
            skipped: BTreeSet::new(),
        }
    }
}

impl<'s> Placed<'s, '_> {
    fn steps(&self, template: &TemplateRef, known: &mut Evaluations) -> Vec<PatchStep<'s>> {
        let patches = self
            .side
            .class
            .patches
            .iter()
            .filter(|it| !self.side.skipped.contains(&it.name));
        patches
            .flat_map(|patch| patch.steps(self.part, template, &self.visible, known))
            .collect()
    }
}

/// The topology's own fields that replace a member's machines.
fn own_fields<'a>(old: &Placed<'_, 'a>, new: &Placed<'_, 'a>) -> Vec<Cause> {
    let sides = [old, new];
    let version = sides.map(|it| &it.side.topology.spec()["version"]);
    let domains = sides.map(|it| first_of([failure_domains(it.entry), &it.part.failure_domains]));
    let after = sides.map(|it| &it.entry["rollout"]["after"]);
    let changed = [
        ("the version", version[0] != version[1]),
        ("the failure domain", domains[0] != domains[1]),
        ("rollout.after", after[0] != after[1] && !after[1].is_null()),
    ];
    let changed = changed.into_iter().filter(|(_, changed)| *changed);
    changed
        .map(|(field, _)| Cause {
            field: field.into(),
            ..Cause::default()
        })
        .collect()
}
