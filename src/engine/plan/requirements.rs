//! Requirements on a machine's labels, written as in a node selector.

use serde_json::Value;

use crate::engine::facts::Facts;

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
    let fits = |machine: &Facts| narrower.iter().all(|it| is_met_by(it, machine));
    Some(machines.filter(|machine| !fits(machine)).count() as u32)
}

/// Whether a label selector takes in `object`.
pub fn selects(selector: &Value, object: &Facts) -> bool {
    let mut labels = selector["matchLabels"].as_object().into_iter().flatten();
    labels.all(|(key, value)| object.labels.get(key) == value.as_str())
        && list(&selector["matchExpressions"])
            .iter()
            .all(|it| is_met_by(it, object))
}

fn is_met_by(requirement: &Value, object: &Facts) -> bool {
    is_met(
        requirement,
        object
            .labels
            .get(requirement["key"].as_str().unwrap_or_default()),
    )
}

/// Whether a label with this value, or with none, meets the requirement.
fn is_met(requirement: &Value, label: Option<&str>) -> bool {
    let values = list(&requirement["values"]);
    let is_listed = label.is_some_and(|label| values.iter().any(|it| it == label));
    let number = |text: Option<&str>| text?.parse::<i64>().ok();
    let order = number(label).zip(number(values.first().and_then(Value::as_str)));
    let order = order.map(|(label, bound)| label.cmp(&bound));
    match requirement["operator"].as_str().unwrap_or_default() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => label.is_some(),
        "DoesNotExist" => label.is_none(),
        "Gt" => order.is_some_and(|it| it.is_gt()),
        "Gte" => order.is_some_and(|it| it.is_ge()),
        "Lt" => order.is_some_and(|it| it.is_lt()),
        "Lte" => order.is_some_and(|it| it.is_le()),
        _ => false,
    }
}

/// Whether every label that meets `old` meets `new`.
fn implies(old: &Value, new: &Value) -> bool {
    let (before, after) = (list(&old["values"]), list(&new["values"]));
    old["key"] == new["key"]
        && match (old["operator"].as_str(), new["operator"].as_str()) {
            (Some("In"), _) => before.iter().all(|label| is_met(new, label.as_str())),
            (Some("NotIn"), Some("NotIn")) => after.iter().all(|it| before.contains(it)),
            (old, new) => old == new && before == after,
        }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
