//! Applying steps to a copy of a template.
//!
//! A step with no value writes a digest of its inputs, as a snapshot does for a secret. The rest
//! of the copy can then still be compared.

use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::{Value, json};

use super::class::{Slot, TemplateRef};
use super::patches::PatchStep;
use super::{DIGEST_PREFIX, Fault, Paid, fingerprint};
use crate::engine::model::budget::{Budget, MAP_BYTES, OverBudget};
use crate::engine::schema::{Schema, fill_in};

/// The topology sets these in a control plane, whatever its template or a patch says.
const NOT_FROM_THE_TEMPLATE: [&str; 5] = [
    "/rolloutAfter",
    "/rollout/after",
    "/machineTemplate/infrastructureRef",
    "/machineTemplate/spec/infrastructureRef",
    "/replicas",
];

#[derive(Clone, Copy)]
pub struct TemplateCopy<'a> {
    pub template: &'a TemplateRef,
    pub body: &'a Value,
    pub steps: &'a [PatchStep<'a>],
}

/// The index of a step at which Cluster API would stop, and why.
pub type Failure = (usize, String);

pub struct Rendered {
    /// Its `apiVersion` and `spec`, as Cluster API would send them and the API server default them.
    pub object: Paid,
    /// The fingerprints of the steps that could not be applied.
    pub unapplied: Vec<u64>,
    pub failures: Vec<Failure>,
    /// Each step was applied or has failed, so the object's faults are real.
    pub is_exact: bool,
}

impl TemplateCopy<'_> {
    /// A control plane gets `version`, on which its defaults can depend.
    pub fn render(
        &self,
        schema: Option<&Schema>,
        version: &str,
        budget: &Budget,
    ) -> Result<Rendered, OverBudget> {
        let memory = budget.share();
        let mut copy = memory.copy(self.body)?;
        if self.template.is_edited_in_place() {
            // Cluster API labels the object before it patches it.
            json_patch::merge(
                &mut copy,
                &json!({"spec": {"template": {"metadata": {"labels": {}, "annotations": {}}}}}),
            );
        }
        // Paths differ between API versions, and only the API server can convert.
        let mut is_exact = self.body["apiVersion"] == self.template.api_version.as_str();
        let (mut unapplied, mut failures) = (Vec::new(), failures_of_values(self.steps));
        for (index, step) in self.steps.iter().enumerate() {
            let (verb, path) = (&step.operation.verb, &step.operation.path);
            if !apply(step, &mut copy, &memory)? {
                unapplied.push(step.fingerprint);
                if is_exact && step.value.result.is_ok() {
                    let missing = if verb == "add" {
                        "whose parent"
                    } else {
                        "which"
                    };
                    let template = &self.template.id;
                    failures.push((
                        index,
                        format!("cannot {verb} {path}, {missing} is not in {template}"),
                    ));
                }
            }
            // Only an unknown value at a path, or above it, can have made that path.
            if step.value.result.is_err() {
                memory.work(self.steps.len())?;
                let mut later = self.steps[index + 1..].iter();
                is_exact &= !later.any(|later| {
                    later
                        .operation
                        .path
                        .starts_with(path.trim_end_matches(['-', '0']))
                });
            }
        }
        if self.template.is_edited_in_place() {
            let spec = copy.pointer_mut("/spec/template/spec").map(Value::take);
            copy["spec"] = spec.unwrap_or_default();
        }
        if self.template.slot == Slot::ControlPlane {
            as_control_plane(&mut copy, version);
        }
        is_exact &= self
            .steps
            .iter()
            .all(|step| !step.operation.path.is_empty());
        schema
            .iter()
            .try_for_each(|schema| fill_in(schema.root(), &mut copy, &memory))?;
        Ok(Rendered {
            object: Paid {
                value: copy,
                _memory: memory,
            },
            unapplied,
            failures,
            is_exact,
        })
    }
}

/// Leaves only what a template can set, and the version.
pub fn as_control_plane(object: &mut Value, version: &str) {
    json_patch::merge(object, &json!({"spec": {"version": version}}));
    for pointer in NOT_FROM_THE_TEMPLATE {
        object["spec"].pointer_mut(pointer).map(Value::take);
    }
}

/// The failures that show without the template.
pub fn failures_of_values(steps: &[PatchStep]) -> Vec<Failure> {
    let failure = |(index, step): (usize, &PatchStep)| match &step.value.result {
        Err(Fault::Fails(cause)) => Some((index, cause.clone())),
        _ => None,
    };
    steps.iter().enumerate().filter_map(failure).collect()
}

fn apply(step: &PatchStep, copy: &mut Value, memory: &Budget) -> Result<bool, OverBudget> {
    let written = &step.operation.path;
    // A copy's own labels and annotations reach no machine.
    if written.starts_with("/metadata/") {
        return Ok(true);
    }
    memory.hold(MAP_BYTES + 4 * written.len())?;
    let Some(path) = PointerBuf::parse(written)
        .ok()
        .filter(|path| path.count() > 1)
    else {
        return Ok(false);
    };
    let value = match &step.value.result {
        Ok(value) => memory.copy(value)?,
        Err(_) => {
            // If the patch is off after all, what was there stays.
            let kept = copy.pointer(written).filter(|_| step.is_conditional);
            kept.iter().try_for_each(|kept| memory.read(kept))?;
            format!("{DIGEST_PREFIX}{}", fingerprint((step.fingerprint, kept))).into()
        }
    };
    // Values are compared and dropped by recursion, and each step can nest one deeper.
    if path.count() > 64 {
        return Err(OverBudget::Review);
    }
    let operation = match &*step.operation.verb {
        "add" => PatchOperation::Add(AddOperation { path, value }),
        "remove" if !step.is_conditional => PatchOperation::Remove(RemoveOperation { path }),
        _ => PatchOperation::Replace(ReplaceOperation { path, value }),
    };
    Ok(json_patch::patch_unsafe(copy, &[operation]).is_ok())
}
