//! What an edit does to one member's copy of one template.

use std::borrow::Cow;
use std::rc::Rc;

use serde_json::Value;

use super::blame::{Blame, target};
use super::class::{Slot, TemplateRef};
use super::copy::{self, Failure, TemplateCopy};
use super::difference::{self, ChangedField, nearest};
use super::patches::{Operation, PatchStep};
use super::plan::{Planner, Stop};
use super::variables::Visible;
use super::{Cause, Paid, fingerprint, kubeadm};
use crate::engine::model::ObjectId;
use crate::engine::model::budget::{Budget, OverBudget};
use crate::engine::profile::FieldPath;
use crate::engine::schema::{Misfit, Schema, has_digest};

/// A template as one member uses it, before or after the edit.
#[derive(Clone, Copy)]
pub struct TemplateUse<'s> {
    pub template: &'s TemplateRef,
    /// `None` if it is not found.
    pub body: Option<&'s Rc<Paid>>,
    pub visible: &'s Visible<'s>,
}

/// What the new copy is set against.
#[derive(Clone, Copy, PartialEq)]
pub enum Baseline {
    /// The member is new, so only its failures count.
    Nothing,
    /// The member awaits its turn at an older version. Its patches run, and nothing is written.
    Unwritten,
    OldCopy,
    /// The topology could not be computed before the edit.
    Generated,
}

pub struct CopyEdit<'s, 'a> {
    pub planner: &'s Planner<'a>,
    pub sides: [TemplateUse<'s>; 2],
    /// Both sides see the same variables, so an unchanged operation does the same on both.
    pub same_variables: bool,
    pub baseline: Baseline,
}

/// Each pair holds what was before the edit, then what is after it.
pub struct CopyChange {
    fields: Vec<ChangedField>,
    /// The copies may differ in ways that no field shows.
    differs_unseen: bool,
    failures: [Vec<Failure>; 2],
    /// Those that the other side lacks.
    misfits: [Vec<Misfit>; 2],
    memory: Budget,
}

type Steps<'s> = [Vec<PatchStep<'s>>; 2];

impl<'s> CopyEdit<'s, '_> {
    /// Why the member's machines are replaced.
    pub fn causes(&self) -> Result<Vec<Cause>, Stop> {
        let [old, new] = self.sides;
        let same_body = match (old.body, new.body) {
            (Some(before), Some(after)) => {
                old.template.id.kind == new.template.id.kind
                    && (Rc::ptr_eq(before, after) || self.is_equal(before, after)?)
            }
            (before, after) => {
                old.template.id == new.template.id && before.is_none() && after.is_none()
            }
        };
        let mut operations = self.sides.map(|side| &side.template.operations[..]);
        if self.baseline == Baseline::Nothing {
            operations[0] = &[];
        }
        let may_stop_early = same_body && self.baseline != Baseline::Generated;
        if may_stop_early
            && self.same_variables
            && let Some(causes) = self.causes_of_changed(operations)?
        {
            return Ok(causes);
        }
        let steps = [self.steps(0, operations[0])?, self.steps(1, operations[1])?];
        if may_stop_early && alike(&steps, |step| step.fingerprint) {
            return Ok(Vec::new());
        }
        self.judge(&steps, same_body)
    }

    fn is_equal(&self, before: &Value, after: &Value) -> Result<bool, OverBudget> {
        self.planner.budget.read(before).map(|()| before == after)
    }

    /// Most edits of a class change few operations. Those, with the ones that write to the same
    /// place, are enough to show that nothing changes or that machines are replaced for sure.
    fn causes_of_changed(
        &self,
        operations: [&'s [Rc<Operation>]; 2],
    ) -> Result<Option<Vec<Cause>>, Stop> {
        let [old, new] = operations;
        self.planner.budget.work(new.len())?;
        let is_same =
            |(old, new): &(&Rc<Operation>, &Rc<Operation>)| old.fingerprint == new.fingerprint;
        let start = old.iter().zip(new).take_while(is_same).count();
        let end = old[start..]
            .iter()
            .rev()
            .zip(new[start..].iter().rev())
            .take_while(is_same)
            .count();
        let middle =
            |side: usize| self.steps(side, &operations[side][start..operations[side].len() - end]);
        let changed = [middle(0)?, middle(1)?];
        if alike(&changed, |step| step.fingerprint) {
            return Ok(Some(Vec::new()));
        }
        if self.baseline != Baseline::OldCopy || self.is_failing() {
            return Ok(None);
        }
        let places = self.places(&changed);
        self.planner.budget.work(4 * places.len() * new.len())?;
        let are_aligned = alike(&changed, |step| {
            (&step.operation.verb, &step.operation.path)
        });
        let is_near = |operation: &&Rc<Operation>| {
            places
                .iter()
                .any(|place| overlap(place, &operation.path, are_aligned))
        };
        let is_overwritten = |earlier: &Operation| {
            let overwrites = |later: &PatchStep| {
                later.operation.verb == "add" && later.operation.path == earlier.path
            };
            are_aligned && !earlier.path.ends_with(['-', '0']) && changed[1].iter().any(overwrites)
        };
        let first = self.steps(
            1,
            new[..start]
                .iter()
                .filter(is_near)
                .filter(|earlier| !is_overwritten(earlier)),
        )?;
        let last = self.steps(1, new[new.len() - end..].iter().filter(is_near))?;
        let steps = changed.map(|middle| [&first[..], &middle, &last].concat());
        let change = self.change(&steps)?;
        let is_plain = !change.fields.is_empty()
            && change
                .fields
                .iter()
                .all(|field| !field.is_fixed && field.uncertain_because.is_none())
            && change.failures.iter().all(Vec::is_empty)
            && change.misfits.iter().all(Vec::is_empty);
        Ok(is_plain.then(|| self.blame(&steps, true).causes(&change.fields, false, None)))
    }

    /// The JSON Pointers of all that has to be known to judge the `changed` steps.
    fn places(&self, changed: &Steps<'s>) -> Vec<Cow<'s, str>> {
        let same_files = alike(changed, |step| {
            (
                &step.operation.path,
                step.value
                    .result
                    .as_ref()
                    .ok()
                    .map(|value| value.get("path")),
            )
        });
        let places_of = |step: &PatchStep<'s>| {
            let related =
                kubeadm::related(self.sides[1].template, &step.operation.path, same_files);
            (related.into_iter().map(Cow::Owned)).chain([self.place_of(step).into()])
        };
        let mut places: Vec<_> = changed.iter().flatten().flat_map(places_of).collect();
        places.sort_unstable();
        places.dedup();
        places
    }

    /// The step's path, or that of the value around it whose parts must fit each other.
    fn place_of(&self, step: &PatchStep<'s>) -> &'s str {
        let (template, path) = (self.sides[1].template, &step.operation.path);
        let schema = self.planner.schema(template);
        let Some(depth) =
            schema.and_then(|schema| schema.interdependent_depth(target(template, step)))
        else {
            return path;
        };
        let depth = depth + if template.is_edited_in_place() { 2 } else { 0 };
        path.match_indices('/')
            .nth(depth)
            .map_or(path, |(end, _)| &path[..end])
    }

    fn steps(
        &self,
        side: usize,
        operations: impl IntoIterator<Item = &'s Rc<Operation>>,
    ) -> Result<Vec<PatchStep<'s>>, OverBudget> {
        let Planner {
            evaluator, checker, ..
        } = self.planner;
        let step = |operation: &'s Rc<Operation>| {
            evaluator
                .step(operation, self.sides[side].visible, &checker.patterns)
                .transpose()
        };
        operations.into_iter().filter_map(step).collect()
    }

    fn blame<'b>(&'b self, steps: &'b Steps<'s>, same_body: bool) -> Blame<'b> {
        Blame {
            visible: (!self.same_variables).then(|| self.sides.map(|side| side.visible)),
            steps: [&steps[0], &steps[1]],
            template: self.sides[1].template,
            same_body,
        }
    }

    /// Whether the Cluster's status says that Cluster API cannot reconcile it, for whatever reason.
    fn is_failing(&self) -> bool {
        self.sides[0].visible.topology.body["failing"] == true
    }

    fn judge(&self, steps: &Steps<'s>, same_body: bool) -> Result<Vec<Cause>, Stop> {
        let ([old, new], change, blame) = (
            self.sides,
            self.change(steps)?,
            self.blame(steps, same_body),
        );
        let kind = new.template.generated_kind();
        let only_failure = |side: usize| {
            let failures = |side: usize| {
                change.failures[side]
                    .iter()
                    .map(move |(at, cause)| (steps[side][*at].operation, cause))
            };
            failures(side)
                .find(|(own, _)| failures(1 - side).all(|(other, _)| other.path != own.path))
        };
        let only_misfit = |side: usize| {
            change.misfits[side]
                .first()
                .filter(|_| self.baseline != Baseline::Unwritten)
        };
        if let Some((operation, cause)) = only_failure(1) {
            return Err(Stop::Breaks(format!("patch {} {cause}", operation.patch)));
        }
        if let Some(misfit) = only_misfit(1) {
            return Err(Stop::Breaks(format!(
                "{} gives a {kind} in which {misfit}",
                blame.author(&misfit.path)
            )));
        }
        if self.baseline == Baseline::Nothing {
            return Ok(Vec::new());
        }
        let mut was_broken = only_failure(0).is_some() || only_misfit(0).is_some();
        if self.baseline == Baseline::Unwritten {
            return if was_broken {
                Err(Stop::WasBroken)
            } else {
                Ok(Vec::new())
            };
        }
        if old.template.id.kind != new.template.id.kind {
            return Ok(vec![blame.template_cause("kind".into())]);
        }

        let fixed = change
            .fields
            .iter()
            .find(|field| field.is_fixed && field.uncertain_because.is_none());
        let needs_generated = self.baseline == Baseline::Generated
            || old.body.is_none()
            || fixed.is_some()
            || self.is_failing();
        let from_generated = match needs_generated {
            true => self.changes_to_generated(steps, &blame)?,
            false => Err(String::new()),
        };
        if let Some(field) = fixed {
            // Going back to the value that the object still has is the repair.
            let is_refused = match &from_generated {
                Ok(fields) => fields
                    .iter()
                    .any(|other| other.is_fixed && other.path == field.path),
                Err(_) => !self.is_failing(),
            };
            if is_refused {
                let (author, path) = (blame.author(&field.path), &field.path);
                return Err(Stop::Breaks(format!(
                    "{author} changes {path}, which is fixed in an existing {kind}"
                )));
            }
            was_broken = true;
        }
        if was_broken && self.baseline != Baseline::Generated {
            return Err(Stop::WasBroken);
        }
        Ok(match from_generated {
            _ if new.template.slot == Slot::InfrastructureCluster => Vec::new(),
            Ok(mut fields) => {
                fields.retain(|field| !field.is_fixed);
                blame.causes(&fields, false, None)
            }
            Err(reason) if self.baseline == Baseline::Generated => {
                blame.causes(&change.fields, true, Some(reason))
            }
            Err(_) => {
                let missing = [new, old].into_iter().find(|side| side.body.is_none());
                blame.causes(
                    &change.fields,
                    change.differs_unseen,
                    missing.map(|side| not_found(&side.template.id)),
                )
            }
        })
    }

    fn copy<'c>(&'c self, side: usize, steps: &'c Steps<'s>) -> Option<TemplateCopy<'c>> {
        Some(TemplateCopy {
            template: self.sides[side].template,
            body: self.sides[side].body?,
            steps: &steps[side],
        })
    }

    fn version(&self) -> &str {
        match self.sides[1].template.slot {
            Slot::ControlPlane => self.sides[1].visible.member.version,
            _ => "",
        }
    }

    /// Members whose steps come to the same share the result.
    fn change(&self, steps: &Steps<'s>) -> Result<Rc<CopyChange>, OverBudget> {
        let identity = |side: usize| {
            let TemplateUse { template, body, .. } = self.sides[side];
            let steps: Vec<_> = steps[side].iter().map(|step| step.fingerprint).collect();
            (
                body.map(Rc::as_ptr),
                &template.api_version,
                template.slot,
                steps,
            )
        };
        let key = fingerprint((identity(0), identity(1), self.version()));
        let known = self.planner.copies.borrow().get(&key).cloned();
        let change = match known {
            Some(known) => known,
            None => Rc::new(self.compute_change(steps)?),
        };
        self.planner.copies.borrow_mut().insert(key, change.clone());
        // Finding the causes compares each step with each other, and with each field.
        let count = steps[0].len() + steps[1].len();
        let blaming = count * count / 8 + change.fields.len() * (200 + 20 * count);
        self.planner.budget.work(100 + blaming).map(|()| change)
    }

    fn compute_change(&self, steps: &Steps<'s>) -> Result<CopyChange, OverBudget> {
        const BYTES_PER_FINDING: usize = 512;
        let Planner {
            budget,
            checker,
            kinds,
            ..
        } = self.planner;
        let schemas = self.sides.map(|side| self.planner.schema(side.template));
        let render = |side: usize| {
            let copy = self.copy(side, steps);
            copy.map(|copy| copy.render(schemas[side].as_deref(), self.version(), budget))
                .transpose()
        };
        let rendered = [render(0)?, render(1)?];
        let mut change = CopyChange {
            fields: Vec::new(),
            differs_unseen: true,
            failures: [0, 1].map(|side| match &rendered[side] {
                Some(rendered) => rendered.failures.clone(),
                None => copy::failures_of_values(&steps[side]),
            }),
            misfits: Default::default(),
            memory: budget.share(),
        };
        if let [Some(old), Some(new)] = &rendered {
            let objects = [&*old.object, &*new.object];
            let same_version = objects[0]["apiVersion"] == objects[1]["apiVersion"];
            let schema = schemas[1].as_deref().filter(|_| same_version);
            change.fields =
                difference::between(self.sides[1].template, objects, schema, kinds, budget)?;
            change
                .fields
                .iter_mut()
                .for_each(|field| field.is_fixed &= same_version && old.is_exact && new.is_exact);
            change.differs_unseen = old.unapplied != new.unapplied;
            for (side, (own, other)) in [(old, new), (new, old)].into_iter().enumerate() {
                if own.is_exact {
                    let root = schema.map_or(&Value::Null, Schema::root);
                    let objects = [&*own.object, &*other.object];
                    change.misfits[side] =
                        checker.misfits(root, FieldPath::default(), objects, budget)?;
                    change.misfits[side]
                        .extend(kubeadm::misfits(self.sides[1].template, &own.object));
                }
            }
            // What the topology itself sets is missing on both sides.
            let [before, after] = change.misfits.clone();
            change.misfits[0].retain(|own| !after.iter().any(|other| other.is_like(own)));
            change.misfits[1].retain(|own| !before.iter().any(|other| other.is_like(own)));
        }
        let findings = change.fields.len() + change.failures.iter().map(Vec::len).sum::<usize>();
        change.memory.hold(BYTES_PER_FINDING * (1 + findings))?;
        change.memory.work(200 * findings)?;
        Ok(change)
    }

    /// How the new copy differs from the object that the topology last generated, or why that is not known.
    fn changes_to_generated(
        &self,
        steps: &Steps<'s>,
        blame: &Blame,
    ) -> Result<Result<Vec<ChangedField>, String>, OverBudget> {
        let (Planner { budget, kinds, .. }, new) = (self.planner, self.sides[1]);
        let Some(copy) = self.copy(1, steps) else {
            return Ok(Err(not_found(&new.template.id)));
        };
        let id = new.visible.member.stored.generated(new.template.slot);
        let Some(input) = id
            .filter(|id| id.kind.kind == new.template.generated_kind())
            .and_then(|id| self.planner.find(0, id))
        else {
            let what = id.map_or_else(
                || format!("its {}", new.template.generated_kind()),
                ToString::to_string,
            );
            return Ok(Err(format!(
                "the topology could not be computed until now, and {what} was not found"
            )));
        };
        let mut generated = input.parse(budget)?;
        if generated["apiVersion"] != copy.body["apiVersion"]
            || generated["apiVersion"] != *new.template.api_version
        {
            return Ok(Err(
                "only the API server can compare two API versions".into()
            ));
        }
        if new.template.slot == Slot::ControlPlane {
            copy::as_control_plane(&mut generated.value, self.version());
        }
        let schema = self.planner.schema(new.template);
        let render = |copy: TemplateCopy| copy.render(schema.as_deref(), self.version(), budget);
        let (rendered, attempted) = (render(copy)?, self.copy(0, steps).map(render).transpose()?);
        let mut fields = difference::between(
            new.template,
            [&generated, &rendered.object],
            schema.as_deref(),
            kinds,
            budget,
        )?;
        // A class's template has its provider's defaults already, unlike what a patch writes and a
        // control plane, which is of another kind than its template.
        fields.retain_mut(|field| {
            let is_only_stored = nearest(&field.path, &rendered.object).is_null();
            let is_within_patch = |step: &PatchStep| {
                target(new.template, step).count() < field.path.0.len()
                    && blame.writes(step, &field.path)
            };
            let may_be_default = new.template.slot == Slot::ControlPlane
                || field.uncertain_because.is_some()
                || steps[1].iter().any(is_within_patch);
            match attempted
                .as_ref()
                .map(|old| nearest(&field.path, &old.object))
            {
                _ if !is_only_stored || !may_be_default => true,
                Some(Value::Null) => false,
                Some(earlier) if !has_digest(earlier) => true,
                _ => {
                    field.uncertain_because =
                        Some("the stored value may be its provider's default".into());
                    true
                }
            }
        });
        Ok(Ok(fields))
    }
}

fn not_found(id: &ObjectId) -> String {
    format!("{id} was not found")
}

/// Whether the steps before and after the edit agree, one for one, in what `key` gives.
fn alike<'b, 's, K: PartialEq>(
    [old, new]: &'b Steps<'s>,
    key: impl Fn(&'b PatchStep<'s>) -> K,
) -> bool {
    old.iter().map(&key).eq(new.iter().map(&key))
}

/// Whether one path lies within the other, or both name entries of one list. If the changed steps
/// write to the same paths as before, two that append to a list do not affect each other.
fn overlap(place: &str, path: &str, are_aligned: bool) -> bool {
    let is_entry = |name: &str| name == "-" || name.starts_with(|c: char| c.is_ascii_digit());
    // Most of two paths is the same, and comparing bytes is quicker than splitting them.
    let common = place
        .bytes()
        .zip(path.bytes())
        .take_while(|(one, other)| one == other && *one != b'-');
    let start = place.as_bytes()[..common.count()]
        .iter()
        .rposition(|byte| *byte == b'/');
    let [place, path] = [place, path].map(|whole| &whole[start.unwrap_or(0)..]);
    place
        .split('/')
        .zip(path.split('/'))
        .all(|names| match names {
            ("-", "-") => !are_aligned,
            (one, other) => one == other || is_entry(one) && is_entry(other),
        })
}
