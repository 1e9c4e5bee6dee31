//! Kubernetes' label selectors. Policies, `-l` and the platforms' objects all match by these.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Selector {
    pub match_labels: BTreeMap<String, String>,
    pub match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    pub key: String,
    pub operator: Operator,
    #[serde(default)]
    pub values: Vec<String>,
}

// Only node selectors compare numbers, so a policy's schema leaves those operators out.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[schemars(extend("enum" = ["In", "NotIn", "Exists", "DoesNotExist"]))]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Gte,
    Lt,
    Lte,
}

impl Selector {
    /// `label` gives the value of an object's label by its key.
    pub fn selects<'a>(&self, label: impl Fn(&str) -> Option<&'a str>) -> bool {
        let is_met = |wanted: &Requirement| wanted.is_met_by(label(&wanted.key));
        has_all(&self.match_labels, &label) && self.match_expressions.iter().all(is_met)
    }
}

pub fn has_all<'a>(
    wanted: &BTreeMap<String, String>,
    label: impl Fn(&str) -> Option<&'a str>,
) -> bool {
    wanted.iter().all(|(key, value)| label(key) == Some(value))
}

impl Requirement {
    /// By a label with this value, or by none.
    pub fn is_met_by(&self, label: Option<&str>) -> bool {
        let is_listed = self.values.iter().any(|value| label == Some(value));
        let order = || {
            Some(
                label?
                    .parse::<i64>()
                    .ok()?
                    .cmp(&self.values.first()?.parse().ok()?),
            )
        };
        match self.operator {
            Operator::In => is_listed,
            Operator::NotIn => !is_listed,
            Operator::Exists => label.is_some(),
            Operator::DoesNotExist => label.is_none(),
            Operator::Gt => order().is_some_and(Ordering::is_gt),
            Operator::Gte => order().is_some_and(Ordering::is_ge),
            Operator::Lt => order().is_some_and(Ordering::is_lt),
            Operator::Lte => order().is_some_and(Ordering::is_le),
        }
    }
}
