//! Applying steps to a copy of a template, and comparing the copies before and after an edit.
//!
//! A step with no value writes a digest of its inputs, as a snapshot does for a secret. The rest
//! of the copy can then still be compared.

use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::{Value, json};

use super::class::{Slot, TemplateRef};
use super::input::digests;
use super::patches::PatchStep;
use super::{DIGEST_PREFIX, Fault, fingerprint};
use crate::engine::model::GroupKind;
use crate::engine::profile::FieldPath;

/// The topology sets these in a control plane, whatever its template or a patch says.
const NOT_FROM_THE_TEMPLATE: [&str; 6] = [
    "/version",
    "/rolloutAfter",
    "/rollout/after",
    "/machineTemplate/infrastructureRef",
    "/machineTemplate/spec/infrastructureRef",
    "/replicas",
];

/// Finds the fields that replace machines, given a kind and two objects of it.
pub type Differ<'a> = &'a dyn Fn(&GroupKind, &Value, &Value) -> Vec<RollingField>;

pub struct RollingField {
    pub path: FieldPath,
    /// Why it may replace none after all.
    pub doubt: Option<String>,
}

pub struct TemplateCopy<'a> {
    pub template: &'a TemplateRef,
    pub body: &'a Value,
    pub steps: &'a [PatchStep<'a>],
}

/// The index of a step at which Cluster API would stop, and why.
pub type Failure = (usize, String);

pub struct CopyChange {
    pub fields: Vec<RollingField>,
    /// The copies may differ in ways that no field shows.
    pub differs_unseen: bool,
    /// Before and after.
    pub failures: [Vec<Failure>; 2],
}

struct Patched {
    object: Value,
    /// The fingerprints of the steps that could not be applied.
    unapplied: Vec<u64>,
    failures: Vec<Failure>,
}

pub fn compare(old: &TemplateCopy, new: &TemplateCopy, differ: Differ) -> CopyChange {
    let [before, after] = [old, new].map(TemplateCopy::patched);
    let mut kind = new.template.id.kind.clone();
    let mut fields = match new.template.slot {
        Slot::InfrastructureCluster => Vec::new(),
        Slot::ControlPlane => {
            kind.kind = kind.kind.trim_end_matches("Template").into();
            differ(&kind, &before.object, &after.object)
        }
        Slot::Machines | Slot::Bootstrap => differ(&kind, &before.object, &after.object),
    };
    for field in &mut fields {
        let [old, new] = [&before, &after].map(|it| {
            field
                .path
                .ancestor_in(&it.object, usize::MAX)
                .map(digests)
                .unwrap_or_default()
        });
        if old != new {
            field.doubt = Some("the snapshot hides its value".into());
        }
    }
    // Whether `false` differs from no value is up to the provider's own webhook.
    let rotates = matches!(new.template.slot, Slot::Machines | Slot::Bootstrap);
    let zeros_differ =
        rotates && old.body == new.body && zeros(&before.object) != zeros(&after.object);
    CopyChange {
        fields,
        differs_unseen: before.unapplied != after.unapplied || zeros_differ,
        failures: [before.failures, after.failures],
    }
}

fn zeros(value: &Value) -> usize {
    match value {
        Value::Object(fields) => fields.values().map(zeros).sum(),
        Value::Array(entries) => entries.iter().map(zeros).sum(),
        _ => usize::from(*value == false || *value == 0 || *value == ""),
    }
}

impl TemplateCopy<'_> {
    fn patched(&self) -> Patched {
        let mut copy = self.body.clone();
        // Cluster API labels a copy before it patches it.
        let labelled = json!({"metadata": {"labels": {}, "annotations": {}}});
        json_patch::merge(&mut copy, &labelled);
        if matches!(
            self.template.slot,
            Slot::ControlPlane | Slot::InfrastructureCluster
        ) {
            json_patch::merge(&mut copy, &json!({"spec": {"template": labelled}}));
        }
        // Paths differ between API versions, and only the API server can convert.
        let mut is_exact = self.body["apiVersion"] == self.template.api_version.as_str();
        let (mut unapplied, mut failures) = (Vec::new(), Vec::new());
        for (index, step) in self.steps.iter().enumerate() {
            if !apply(step, &mut copy) {
                unapplied.push(step.fingerprint);
                if is_exact && step.value.is_ok() {
                    let (verb, path) = (step.verb, step.path);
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
            is_exact &= step.value.is_ok()
                || !self.steps[index + 1..].iter().any(|later| {
                    later
                        .path
                        .starts_with(step.path.trim_end_matches(['-', '0']))
                });
        }
        failures.extend(failures_of_values(self.steps));
        if self.template.slot == Slot::ControlPlane {
            let mut spec = copy["spec"]["template"]["spec"].clone();
            for pointer in NOT_FROM_THE_TEMPLATE {
                spec.pointer_mut(pointer).map(Value::take);
            }
            copy["spec"] = spec;
        }
        Patched {
            object: copy,
            unapplied,
            failures,
        }
    }
}

/// The failures that show without the template.
pub fn failures_of_values(steps: &[PatchStep]) -> Vec<Failure> {
    let failure = |(index, step): (usize, &PatchStep)| match &step.value {
        Err(Fault::Fails(cause)) => Some((index, cause.clone())),
        _ => None,
    };
    steps.iter().enumerate().filter_map(failure).collect()
}

fn apply(step: &PatchStep, copy: &mut Value) -> bool {
    let Some(path) = PointerBuf::parse(step.path)
        .ok()
        .filter(|it| it.count() > 1)
    else {
        return false;
    };
    let value = match &step.value {
        Ok(value) => Value::clone(value),
        Err(_) => {
            // If the patch is off after all, what was there stays.
            let kept = copy.pointer(step.path).filter(|_| step.conditional);
            format!("{DIGEST_PREFIX}{}", fingerprint((step.fingerprint, kept))).into()
        }
    };
    let operation = match step.verb {
        "add" => PatchOperation::Add(AddOperation { path, value }),
        "remove" if !step.conditional => PatchOperation::Remove(RemoveOperation { path }),
        _ => PatchOperation::Replace(ReplaceOperation { path, value }),
    };
    json_patch::patch_unsafe(copy, &[operation]).is_ok()
}
