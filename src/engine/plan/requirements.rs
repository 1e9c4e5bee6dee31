//! Requirements on a machine's labels, written as in a node selector.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::engine::facts::Facts;
use crate::engine::model::Labels;
use crate::engine::model::selector::{Operator, Requirement, Selector};

/// Karpenter reads the first of each pair as the second.
const RENAMED_LABELS: [(&str, &str); 6] = [
    ("beta.kubernetes.io/arch", "kubernetes.io/arch"),
    ("beta.kubernetes.io/os", "kubernetes.io/os"),
    (
        "beta.kubernetes.io/instance-type",
        "node.kubernetes.io/instance-type",
    ),
    (
        "failure-domain.beta.kubernetes.io/region",
        "topology.kubernetes.io/region",
    ),
    (
        "failure-domain.beta.kubernetes.io/zone",
        "topology.kubernetes.io/zone",
    ),
    (
        "topology.ebs.csi.aws.com/zone",
        "topology.kubernetes.io/zone",
    ),
];

/// How many of `machines` met the old list and do not meet the new one. `None` if that is not known.
pub fn unfit<'a>(
    [old, new]: &[Value; 2],
    machines: impl Iterator<Item = &'a Facts>,
) -> Option<u32> {
    let (old, mut narrower) = (read(old, &RENAMED_LABELS)?, read(new, &RENAMED_LABELS)?);
    narrower.retain(|new| !old.iter().any(|old| implies(old, new)));
    let mut machines = machines.peekable();
    if narrower.is_empty() {
        return Some(0);
    }
    machines.peek()?;
    let fits = |machine: &Facts| {
        (narrower.iter()).all(|wanted| wanted.is_met_by(machine.labels.get(&wanted.key)))
    };
    Some(machines.filter(|machine| !fits(machine)).count() as u32)
}

/// Whether a label selector takes in an object with these labels.
pub fn selects(selector: &Value, labels: &Labels) -> bool {
    let selector = Selector {
        match_labels: Deserialize::deserialize(&selector["matchLabels"]).unwrap_or_default(),
        match_expressions: read(&selector["matchExpressions"], &[]).unwrap_or_default(),
    };
    selector.selects(|key| labels.get(key))
}

/// Leaves out what says nothing about a label, such as `minValues`.
fn read(list: &Value, renamed: &[(&str, &str)]) -> Option<Vec<Requirement>> {
    let read = |entry: &Value| {
        let renamed = renamed.iter().find(|(old, _)| entry["key"] == *old);
        let key = renamed.map_or(entry["key"].as_str(), |(_, new)| Some(new));
        let values = entry["values"].as_array().map_or(&[][..], Vec::as_slice);
        let own = json!({"key": key, "operator": entry["operator"], "values": values});
        Requirement::deserialize(own).ok()
    };
    list.as_array().into_iter().flatten().map(read).collect()
}

/// Whether every label that meets `old` meets `new`.
fn implies(old: &Requirement, new: &Requirement) -> bool {
    old.key == new.key
        && match (old.operator, new.operator) {
            (Operator::In, _) => old.values.iter().all(|label| new.is_met_by(Some(label))),
            (Operator::NotIn, Operator::NotIn) => {
                new.values.iter().all(|value| old.values.contains(value))
            }
            _ => old == new,
        }
}
