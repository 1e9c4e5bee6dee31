//! Requirements on a machine's labels, written as in a node selector.

use std::cmp::Ordering;

use serde_json::Value;

use crate::engine::facts::Facts;
use crate::engine::model::Labels;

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
    let is_narrower = |new: &&Value| !list(old).iter().any(|old| implies(old, new));
    let narrower: Vec<_> = list(new).iter().filter(is_narrower).collect();
    let mut machines = machines.peekable();
    if narrower.is_empty() {
        return Some(0);
    }
    machines.peek()?;
    let fits = |machine: &Facts| {
        let is_met_by = |wanted: &&Value| is_met(wanted, machine.labels.get(key_of(wanted)));
        narrower.iter().all(is_met_by)
    };
    Some(machines.filter(|machine| !fits(machine)).count() as u32)
}

/// Whether a label selector takes in an object with these labels.
pub fn selects(selector: &Value, labels: &Labels) -> bool {
    let mut exact = selector["matchLabels"].as_object().into_iter().flatten();
    let is_met_by = |wanted: &Value| {
        is_met(
            wanted,
            labels.get(wanted["key"].as_str().unwrap_or_default()),
        )
    };
    exact.all(|(key, value)| labels.get(key) == value.as_str())
        && list(&selector["matchExpressions"]).iter().all(is_met_by)
}

fn key_of(requirement: &Value) -> &str {
    let key = requirement["key"].as_str().unwrap_or_default();
    let renamed = RENAMED_LABELS.iter().find(|(old, _)| *old == key);
    renamed.map_or(key, |(_, new)| new)
}

/// Whether a label with this value, or with none, meets the requirement.
fn is_met(requirement: &Value, label: Option<&str>) -> bool {
    let values = list(&requirement["values"]);
    let is_listed = label.is_some_and(|label| values.iter().any(|value| value == label));
    let number = |text: Option<&str>| text?.parse::<i64>().ok();
    let order = number(label).zip(number(values.first().and_then(Value::as_str)));
    let order = order.map(|(label, bound)| label.cmp(&bound));
    match requirement["operator"].as_str().unwrap_or_default() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => label.is_some(),
        "DoesNotExist" => label.is_none(),
        "Gt" => order.is_some_and(Ordering::is_gt),
        "Gte" => order.is_some_and(Ordering::is_ge),
        "Lt" => order.is_some_and(Ordering::is_lt),
        "Lte" => order.is_some_and(Ordering::is_le),
        _ => false,
    }
}

/// Whether every label that meets `old` meets `new`.
fn implies(old: &Value, new: &Value) -> bool {
    let (before, after) = (list(&old["values"]), list(&new["values"]));
    key_of(old) == key_of(new)
        && match (old["operator"].as_str(), new["operator"].as_str()) {
            (Some("In"), _) => before.iter().all(|label| is_met(new, label.as_str())),
            (Some("NotIn"), Some("NotIn")) => after.iter().all(|value| before.contains(value)),
            (old, new) => old == new && before == after,
        }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
