//! Tracing the differences between two copies back to patches and variables.

use std::collections::BTreeSet;

use serde_json::Value;

use super::class::{Slot, TemplateRef};
use super::copy::CopyChange;
use super::patches::{PatchStep, values_at};
use super::variables::Visible;
use super::{Cause, RollingField};
use crate::engine::profile::{FieldPath, Step};

/// Each pair holds what was before the edit, then what is after it.
pub struct Blame<'b> {
    pub visible: [&'b Visible<'b>; 2],
    pub steps: [&'b [PatchStep<'b>]; 2],
    pub template: &'b TemplateRef,
    pub same_body: bool,
}

impl Blame<'_> {
    /// `missing` says why the copies could not be compared.
    pub fn causes(&self, change: &CopyChange, missing: Option<String>) -> Vec<Cause> {
        let [old, new] = self.steps;
        let differing = |own: &'_ [PatchStep<'_>], other: &[PatchStep]| -> Vec<usize> {
            let is_new = |at: &usize| {
                other
                    .iter()
                    .all(|it| it.fingerprint != own[*at].fingerprint)
            };
            (0..own.len()).rev().filter(is_new).collect()
        };
        let mut suspects: Vec<_> = differing(new, old).into_iter().map(|at| &new[at]).collect();
        suspects.extend(differing(old, new).into_iter().map(|at| &old[at]));
        if suspects.is_empty() && self.same_body {
            // The same steps, in another order.
            suspects.extend(
                new.iter()
                    .zip(old)
                    .filter(|(new, old)| new.fingerprint != old.fingerprint)
                    .map(|(new, _)| new),
            );
        }
        let why_unknown = |step: &PatchStep| {
            let fault = step.value.as_ref().err()?;
            Some(format!("patch {} {}", step.patch.name, fault.text()))
        };
        // An extension may write anywhere, so with one nothing is sure.
        let extension = new.iter().chain(old).find(|step| step.path.is_empty());
        let general = extension.and_then(why_unknown).or(missing);

        let of_field = |RollingField { path, doubt }: &RollingField| {
            let step = suspects.iter().find(|step| self.writes(step, path));
            let unknown = new
                .iter()
                .chain(old)
                .filter(|step| self.writes(step, path))
                .find_map(why_unknown);
            let doubt = general
                .clone()
                .or(doubt.as_ref().and(unknown))
                .or(doubt.clone());
            match step {
                Some(step) => self.patch_cause(step, doubt),
                None => {
                    // The keys of a list's entries are values.
                    let fields = path.0.iter().take_while(|it| matches!(it, Step::Field(_)));
                    self.template_cause(FieldPath(fields.cloned().collect()).to_string(), doubt)
                }
            }
        };
        let mut causes: Vec<_> = change.fields.iter().map(of_field).collect();
        if causes.is_empty()
            && self.template.slot != Slot::InfrastructureCluster
            && (change.differs_unseen || extension.is_some())
        {
            let doubt =
                general.or_else(|| suspects.iter().copied().chain(new).find_map(why_unknown));
            let doubt = doubt
                .or_else(|| Some("only the API server can tell whether the result differs".into()));
            causes.push(match suspects.first() {
                Some(step) => self.patch_cause(step, doubt),
                None => self.template_cause(String::new(), doubt),
            });
        }
        causes
    }

    /// The fields that a step's path names. For a control plane they are the object's.
    fn target<'p>(&self, step: &PatchStep<'p>) -> impl Iterator<Item = &'p str> + use<'p> {
        let inner = step.path.strip_prefix("/spec/template");
        let path = inner
            .filter(|_| self.template.slot == Slot::ControlPlane)
            .unwrap_or(step.path);
        path.split('/')
            .skip(1)
            .take_while(|it| !matches!(*it, "-" | "0"))
    }

    fn writes(&self, step: &PatchStep, field: &FieldPath) -> bool {
        let mut pairs = self.target(step).zip(field.segments());
        !step.path.is_empty() && pairs.all(|(written, changed)| unescape(written) == changed)
    }

    fn patch_cause(&self, step: &PatchStep, doubt: Option<String>) -> Cause {
        let reads = step.reads();
        let [old, new] = self.visible.map(|it| values_at(&reads, it));
        let names: BTreeSet<_> = old.iter().chain(&new).map(|(path, _)| *path).collect();
        let mut variables = Vec::new();
        for path in names {
            let [old, new] = self.visible.map(|it| it.at(path).unwrap_or(&Value::Null));
            changed_paths(path.into(), old, new, &mut variables);
        }
        variables.dedup();
        let field = FieldPath(
            self.target(step)
                .map(|it| Step::Field(unescape(it).into()))
                .collect(),
        );
        Cause {
            variables,
            patch: Some(step.patch.name.clone()),
            template: match self.template.slot {
                Slot::ControlPlane => self
                    .template
                    .id
                    .kind
                    .kind
                    .trim_end_matches("Template")
                    .into(),
                _ => self.template.id.kind.kind.to_string(),
            },
            field: field.to_string(),
            doubt,
        }
    }

    pub fn template_cause(&self, field: String, doubt: Option<String>) -> Cause {
        let field = match (self.template.slot, field.strip_prefix("spec.")) {
            (Slot::ControlPlane, Some(inner)) => format!("spec.template.spec.{inner}"),
            _ => field,
        };
        Cause {
            template: self.template.id.to_string(),
            field,
            doubt,
            ..Cause::default()
        }
    }
}

fn unescape(token: &str) -> String {
    token.replace("~1", "/").replace("~0", "~")
}

/// Only `builtin` is looked into: the keys in a user's variable may be data.
fn changed_paths(path: String, old: &Value, new: &Value, found: &mut Vec<String>) {
    let maps = [old, new].into_iter().filter_map(Value::as_object);
    let keys: BTreeSet<_> = maps.flat_map(|it| it.keys()).collect();
    if old == new {
    } else if keys.is_empty() || !path.starts_with("builtin") {
        found.push(path);
    } else {
        for key in keys {
            changed_paths(format!("{path}.{key}"), &old[key], &new[key], found);
        }
    }
}
