//! Applying steps to a copy of a template.
//!
//! A step with no value writes a digest of its inputs, as a snapshot does for a secret. The rest
//! of the copy can then still be compared.

use json_patch::jsonptr::Pointer;
use serde_json::{Map, Value};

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
            let metadata = ["spec", "template", "metadata"]
                .into_iter()
                .fold(&mut copy, field);
            for name in ["labels", "annotations"] {
                fields_of(field(metadata, name));
            }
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
            copy["spec"] = take(&mut copy, "/spec/template/spec");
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
    let spec = field(object, "spec");
    *field(spec, "version") = version.into();
    for pointer in NOT_FROM_THE_TEMPLATE {
        take(spec, pointer);
    }
}

fn take(object: &mut Value, pointer: &'static str) -> Value {
    let found = Pointer::from_static(pointer).resolve_mut(object);
    found.map(Value::take).unwrap_or_default()
}

/// Makes `value` a map, if it is anything else.
fn fields_of(value: &mut Value) -> &mut Map<String, Value> {
    if !value.is_object() {
        *value = Map::new().into();
    }
    value.as_object_mut().expect("it was just made one")
}

fn field<'v>(value: &'v mut Value, name: &str) -> &'v mut Value {
    fields_of(value).entry(name).or_insert(Value::Null)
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
    let depth = written.bytes().filter(|byte| *byte == b'/').count();
    let Some(path) = Pointer::parse(written).ok().filter(|_| depth > 1) else {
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
    if depth > 64 {
        return Err(OverBudget::Review);
    }
    let verb = match &*step.operation.verb {
        "remove" if step.is_conditional => "replace",
        verb => verb,
    };
    Ok(write(copy, verb, path, value).is_some())
}

/// One operation of a JSON patch. `json_patch` would copy the value, and each name in the path twice.
fn write(object: &mut Value, verb: &str, path: &Pointer, value: Value) -> Option<()> {
    let (parent, last) = path.split_back()?;
    let index = || last.to_index().ok();
    match (verb, parent.resolve_mut(object).ok()?) {
        ("add", Value::Object(fields)) => drop(fields.insert(last.decoded().into(), value)),
        ("add", Value::Array(entries)) => {
            entries.insert(index()?.for_len_incl(entries.len()).ok()?, value)
        }
        ("remove", Value::Object(fields)) => drop(fields.remove(&*last.decoded())?),
        ("remove", Value::Array(entries)) => {
            entries.remove(index()?.for_len(entries.len()).ok()?);
        }
        _ => *path.resolve_mut(object).ok()? = value,
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_operation_does_what_a_json_patch_does() {
        let object = json!({"a": {"b/c": 1, "list": [{"d": 2}, 3], "none": null}});
        let places = "b~1c b~1c/x new new/x none none/x list list/0 list/0/d list/00 list/+1 \
            list/1 list/2 list/3 list/- list/-/x list/x";
        for (verb, place) in ["add", "remove", "replace"]
            .into_iter()
            .flat_map(|verb| places.split(' ').map(move |place| (verb, place)))
        {
            let (path, mut ours, mut theirs) =
                (format!("/a/{place}"), object.clone(), object.clone());
            let operation = serde_json::from_value(json!({"op": verb, "path": path, "value": 9}));
            let is_applied = json_patch::patch(&mut theirs, &[operation.unwrap()]).is_ok();
            let written = write(&mut ours, verb, Pointer::parse(&path).unwrap(), 9.into());
            assert_eq!(
                (written.is_some(), ours),
                (is_applied, theirs),
                "{verb} {path}"
            );
        }
    }
}
