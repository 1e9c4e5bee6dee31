//! Which spellings of a value a kind's provider takes for the same.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::Value;
use smol_str::SmolStr;

use super::{FieldPath, Paths};

/// How the kind's provider compares two objects.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Compare {
    /// Where `""`, `0` and `false` are known to differ from absent, by API version or for `*`.
    pub zero_counts: BTreeMap<SmolStr, Paths>,
    /// Where they are known to equal absent. Of these two keys, the longer path decides.
    pub zero_is_absent: Paths,
    /// Values that are the same as leaving the field out.
    pub defaults: Vec<FieldDefault>,
    /// Maps and lists that switch something on by being there, even empty.
    pub switches: Paths,
    /// Lengths of time, of which `5m` and `5m0s` are one.
    pub durations: Paths,
    /// Quantities, of which `1Gi` and `1024Mi` are one.
    pub quantities: Paths,
    /// Lists whose order means nothing.
    pub unordered: Paths,
    /// Each entry holds the paths that spell one field. A value may move between them.
    pub aliases: Vec<Paths>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FieldDefault {
    pub path: Paths,
    pub value: Value,
}

impl Compare {
    /// Whether `zero`, a value that Go would leave out, is known to differ from absent at `field`.
    pub fn counts_as_set(&self, api_version: &str, field: &FieldPath, zero: &Value) -> bool {
        let listed = ["*", api_version].into_iter();
        let mut depths = listed
            .filter_map(|version| self.zero_counts.get(version)?.depth_in(field))
            .filter(|depth| Some(*depth) > self.zero_is_absent.depth_in(field));
        match zero {
            // A map of tags may be empty or absent alike, but not a map inside a variable's value.
            Value::Object(_) | Value::Array(_) => {
                self.switches.end_at(field) || depths.any(|depth| depth < field.0.len())
            }
            _ => depths.next().is_some(),
        }
    }

    /// Whether two scalars are one number, length of time or quantity.
    pub fn is_respelled(&self, field: &FieldPath, old: &Value, new: &Value) -> bool {
        let same = |read: fn(&Value) -> Option<f64>| read(old).is_some() && read(old) == read(new);
        (old.is_f64() || new.is_f64()) && same(Value::as_f64)
            || self.durations.end_at(field) && same(seconds)
            || self.quantities.cover(field) && same(nano_units)
    }
}

pub fn has_same_entries(old: &[Value], new: &[Value]) -> bool {
    let sorted = |list: &[Value]| {
        let mut entries: Vec<_> = list.iter().map(Value::to_string).collect();
        entries.sort_unstable();
        entries
    };
    old.len() == new.len() && sorted(old) == sorted(new)
}

fn seconds(duration: &Value) -> Option<f64> {
    let duration: SignedDuration = duration.as_str()?.parse().ok()?;
    Some(duration.as_secs_f64())
}

/// A Kubernetes quantity, in the smallest unit that one can hold.
fn nano_units(quantity: &Value) -> Option<f64> {
    let Some(text) = quantity.as_str() else {
        return Some((quantity.as_f64()? * 1e9).round());
    };
    let number = text.trim_end_matches(char::is_alphabetic);
    let suffix = &text[number.len()..];
    let unit = |base: f64, suffixes: &[&str]| {
        let power = suffixes.iter().position(|known| *known == suffix)?;
        Some(base.powi(power as i32))
    };
    let decimal = unit(1000.0, &["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]);
    let binary = unit(1024.0, &["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]).map(|unit| unit * 1e9);
    Some((number.parse::<f64>().ok()? * decimal.or(binary)?).round())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn quantities_compare_by_value() {
        for (one, other, same) in [
            (json!(100), json!("100"), true),
            (json!("1.5Gi"), json!("1536Mi"), true),
            (json!("100m"), json!(0.1), true),
            (json!("1e3"), json!("1k"), true),
            (json!("1G"), json!("1Gi"), false),
            (json!("1"), json!("1x"), false),
        ] {
            assert_eq!(
                nano_units(&one) == nano_units(&other),
                same,
                "{one} {other}"
            );
        }
    }
}
