//! Tracing the differences between two copies back to patches and variables.

use std::collections::BTreeSet;

use serde_json::Value;
use smol_str::SmolStr;

use super::class::{Slot, TemplateRef};
use super::difference::{ABSENT, ChangedField};
use super::patches::PatchStep;
use super::template::VariablePath;
use super::variables::Visible;
use super::{Cause, Fault};
use crate::engine::profile::{FieldPath, Step};

/// Each pair holds what was before the edit, then what is after it.
pub struct Blame<'b> {
    /// `None` if the edit changes no variable.
    pub visible: Option<[&'b Visible<'b>; 2]>,
    pub steps: [&'b [PatchStep<'b>]; 2],
    pub template: &'b TemplateRef,
    pub same_body: bool,
}

/// Whether a field or a variable with this name holds a machine's size, a count or an image.
fn describes_machines(name: &str) -> bool {
    const ENDINGS: [&str; 26] = [
        "size",
        "count",
        "cpu",
        "cpus",
        "cores",
        "sockets",
        "socket",
        "memory",
        "mib",
        "gib",
        "mb",
        "gb",
        "iops",
        "throughput",
        "instancetype",
        "machinetype",
        "servertype",
        "flavor",
        "sku",
        "image",
        "imagename",
        "imageid",
        "ami",
        "amiid",
        "template",
        "templateid",
    ];
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    ENDINGS.iter().any(|ending| name.ends_with(ending))
        && !["secret", "password", "token", "key"]
            .iter()
            .any(|word| name.contains(word))
}

impl<'b> Blame<'b> {
    /// With `differs_unseen`, the copies may differ in ways that no field shows. `missing` says why
    /// they could not be compared.
    pub fn causes(
        &self,
        fields: &[ChangedField],
        differs_unseen: bool,
        missing: Option<String>,
    ) -> Vec<Cause> {
        let suspects = self.suspects();
        let all = || self.steps[1].iter().chain(self.steps[0]);
        // An extension may write anywhere, so with one nothing is sure.
        let extension = all().find(|step| step.operation.path.is_empty());
        let general = extension.and_then(why_unknown).or(missing);

        let of_field = |field: &ChangedField| {
            let unknown = || {
                all()
                    .filter(|step| self.writes(step, &field.path))
                    .find_map(why_unknown)
            };
            let own = field
                .uncertain_because
                .as_ref()
                .map(|own| unknown().unwrap_or_else(|| own.clone()));
            // What was last generated can differ where no step does.
            let others = self.steps[1].iter().rev().filter(|_| self.same_body);
            let mut writers = suspects.iter().copied().chain(others);
            let cause = match writers.find(|step| self.writes(step, &field.path)) {
                Some(step) => self.patch_cause(step),
                None => {
                    // The keys of a list's entries are values.
                    let names = field
                        .path
                        .0
                        .iter()
                        .take_while(|step| matches!(step, Step::Field(_)));
                    self.template_cause(FieldPath(names.cloned().collect()).to_string())
                }
            };
            Cause {
                values: self.values(field),
                uncertain_because: general.clone().or(own),
                ..cause
            }
        };
        let mut causes: Vec<_> = fields.iter().map(of_field).collect();
        if causes.is_empty()
            && self.template.slot != Slot::InfrastructureCluster
            && (differs_unseen || extension.is_some())
        {
            let reason = general.or_else(|| {
                suspects
                    .iter()
                    .copied()
                    .chain(self.steps[1])
                    .find_map(why_unknown)
            });
            causes.push(Cause {
                uncertain_because: reason.or_else(|| {
                    Some("only the API server can tell whether the result differs".into())
                }),
                ..suspects.first().map_or_else(
                    || self.template_cause(String::new()),
                    |step| self.patch_cause(step),
                )
            });
        }
        causes
    }

    /// The patch that is behind what is now at `field`, or else the template.
    pub fn author(&self, field: &FieldPath) -> String {
        let mut steps = self
            .suspects()
            .into_iter()
            .chain(self.steps[1].iter().rev());
        match steps.find(|step| self.writes(step, field)) {
            Some(step) => format!("patch {}", step.operation.patch),
            None => self.template.id.to_string(),
        }
    }

    /// The steps that only one side has, the last first.
    fn suspects(&self) -> Vec<&'b PatchStep<'b>> {
        let [old, new] = self.steps;
        let only_in = |own: &'b [PatchStep<'b>], other: &'b [PatchStep<'b>]| {
            let is_own = |step: &&PatchStep| {
                other
                    .iter()
                    .all(|other| other.fingerprint != step.fingerprint)
            };
            own.iter().rev().filter(is_own)
        };
        let mut suspects: Vec<_> = only_in(new, old).chain(only_in(old, new)).collect();
        if suspects.is_empty() && self.same_body {
            // The same steps, in another order.
            let moved = new
                .iter()
                .zip(old)
                .filter(|(new, old)| new.fingerprint != old.fingerprint);
            suspects.extend(moved.map(|(new, _)| new));
        }
        suspects
    }

    pub fn writes(&self, step: &PatchStep, field: &FieldPath) -> bool {
        let mut pairs = target(self.template, step).zip(&field.0);
        !step.operation.path.is_empty()
            && pairs.all(|(written, changed)| match changed {
                Step::Field(name) => written == name || unescape(written) == *name,
                Step::Entry { index, .. } => written.parse() == Ok(*index),
            })
    }

    /// A patch can copy any variable into any field, so the variables must be harmless too.
    fn values(&self, field: &ChangedField) -> Option<String> {
        let [old, new] = field
            .values
            .as_ref()
            .filter(|_| self.template.slot == Slot::Machines)?;
        let mut names = field.path.0.iter().rev().filter_map(|step| match step {
            Step::Field(name) => Some(name.as_str()),
            Step::Entry { .. } => None,
        });
        let name = match (names.next()?, names.next()?) {
            (last @ ("id" | "name" | "version"), parent) if describes_machines(parent) => {
                format!("{parent}.{last}")
            }
            (last, _) => describes_machines(last).then(|| last.into())?,
        };
        let is_harmless = |path: &VariablePath| match path.as_slice() {
            [first, .., last] if first == "builtin" => last == "version",
            _ => path.last().is_some_and(|last| describes_machines(last)),
        };
        let may_show = |(steps, value): (&[PatchStep], &String)| {
            let writers = steps.iter().filter(|step| self.writes(step, &field.path));
            let mut operations = writers.map(|step| step.operation);
            value == ABSENT
                || operations
                    .all(|own| own.value_reads().iter().all(is_harmless) || own.spells(value))
        };
        self.steps
            .into_iter()
            .zip([old, new])
            .all(may_show)
            .then(|| format!("{name}: {old} -> {new}"))
    }

    fn patch_cause(&self, step: &PatchStep) -> Cause {
        let mut variables = Vec::new();
        if let Some(visible) = self.visible {
            let mut reads: BTreeSet<_> = step.operation.reads().cloned().collect();
            if reads.contains(&Vec::new()) {
                reads = visible.into_iter().flat_map(Visible::all).collect();
            }
            for path in reads {
                let [old, new] =
                    visible.map(|side| side.reach(&path).map_or(&Value::Null, |(_, value)| value));
                changed_paths(path.join("."), old, new, &mut variables);
            }
            variables.dedup();
        }
        let names = target(self.template, step).map(|name| Step::Field(unescape(name)));
        Cause {
            variables,
            patch: Some(step.operation.patch.clone()),
            template: self.template.generated_kind().into(),
            field: FieldPath(names.collect()).to_string(),
            ..Cause::default()
        }
    }

    pub fn template_cause(&self, field: String) -> Cause {
        let field = match (self.template.slot, field.strip_prefix("spec.")) {
            (Slot::ControlPlane, Some(inner)) => format!("spec.template.spec.{inner}"),
            _ => field,
        };
        Cause {
            template: self.template.id.to_string(),
            field,
            ..Cause::default()
        }
    }
}

/// The fields that a step's path names in what is generated, up to any entry of a list.
pub fn target<'p>(
    template: &TemplateRef,
    step: &PatchStep<'p>,
) -> impl Iterator<Item = &'p str> + use<'p> {
    let path = &step.operation.path;
    let inner = path
        .strip_prefix("/spec/template")
        .filter(|_| template.is_edited_in_place());
    let names = inner.unwrap_or(path).split('/').skip(1);
    names.take_while(|name| !matches!(*name, "-" | "0"))
}

fn why_unknown(step: &PatchStep) -> Option<String> {
    match step.value.result.as_ref().err()? {
        Fault::Fails(words) | Fault::Unknown(words) => {
            Some(format!("patch {} {words}", step.operation.patch))
        }
        Fault::OverBudget => None,
    }
}

fn unescape(token: &str) -> SmolStr {
    match token.contains('~') {
        true => token.replace("~1", "/").replace("~0", "~").into(),
        false => token.into(),
    }
}

/// Only `builtin` is looked into: the keys in a user's variable may be data.
fn changed_paths(path: String, old: &Value, new: &Value, found: &mut Vec<String>) {
    let maps = [old, new].into_iter().filter_map(Value::as_object);
    let keys: BTreeSet<_> = maps.flat_map(|fields| fields.keys()).collect();
    if old == new {
    } else if keys.is_empty() || !path.starts_with("builtin") {
        found.push(path);
    } else {
        for key in keys {
            changed_paths(format!("{path}.{key}"), &old[key], &new[key], found);
        }
    }
}
