//! Which objects a policy covers. The doc comments become the CRD's descriptions.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use wildmatch::WildMatch;

use crate::engine::model::Labels;
use crate::engine::model::selector::{Operator, Selector, has_all};
use crate::engine::profile::Invalid;

const WILDCARDS: [char; 2] = ['*', '?'];
/// The API server puts it on every Namespace, so it is known where the Namespace was not read.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// What the API server accepts for a name, and that in words.
struct Form {
    pattern: Regex,
    rule: &'static str,
}

/// For a namespace with wildcards, a label's key and a label's value. The empty namespace is that
/// of cluster-scoped objects.
static FORMS: LazyLock<[Form; 3]> = LazyLock::new(|| {
    const WORD: &str = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
    [
        (
            "([a-z0-9*?]([-a-z0-9*?]{0,61}[a-z0-9*?])?)?".to_owned(),
            "a namespace's name has up to 63 lower-case letters, digits and inner dashes, and each needs an entry of its own",
        ),
        (
            format!("([-a-z0-9.]+/)?{WORD}"),
            "a label's key has up to 63 letters, digits and inner -_. after an optional DOMAIN/",
        ),
        (
            format!("({WORD})?"),
            "a label's value has up to 63 letters, digits and inner -_. and no wildcard",
        ),
    ]
    .map(|(pattern, rule)| Form {
        pattern: Regex::new(&format!("^{pattern}$")).expect("a test uses it"),
        rule,
    })
});

type LabelMap = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PolicyScope {
    /// Objects in one of these namespaces, where * and ? are wildcards. Without it: in any, or in none.
    pub namespaces: Option<Vec<String>>,
    /// Objects in a namespace whose labels match.
    pub namespace_selector: Option<Selector>,
    /// Objects with all of these labels, as they were before the edit.
    pub match_labels: LabelMap,
    /// Clusters with all of these labels, each with its control plane and its pools.
    pub cluster_labels: LabelMap,
}

/// All that a scope can ask about an object. `None` is no labels.
#[derive(Clone, Copy, Default)]
pub struct Placement<'a> {
    pub namespace: &'a str,
    pub labels: Option<&'a Labels>,
    pub namespace_labels: Option<&'a Labels>,
    pub cluster_labels: Option<&'a Labels>,
}

impl<'a> Placement<'a> {
    fn namespace_label(&self, key: &str) -> Option<&'a str> {
        match key {
            NAME_LABEL => Some(self.namespace),
            _ => self.namespace_labels?.get(key),
        }
    }
}

impl PolicyScope {
    pub(super) fn is_all(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn covers(&self, place: &Placement) -> bool {
        let is_namespaced = !place.namespace.is_empty();
        let is_named = |name: &String| match name.contains(WILDCARDS) {
            true => is_namespaced && WildMatch::new(name).matches(place.namespace),
            false => name == place.namespace,
        };
        let (names, selector) = (self.namespaces.as_ref(), self.namespace_selector.as_ref());
        names.is_none_or(|names| names.iter().any(is_named))
            && selector.is_none_or(|selector| {
                is_namespaced && selector.selects(|key| place.namespace_label(key))
            })
            && has_all(&self.match_labels, |key| place.labels?.get(key))
            && has_all(&self.cluster_labels, |key| place.cluster_labels?.get(key))
    }

    /// The parts that nothing can ever match, which would leave the policy without effect there.
    pub(super) fn faults(&self) -> Vec<Invalid> {
        let mut faults = Vec::new();
        let mut check = |field: String, text: &str, form: &Form| {
            if !form.pattern.is_match(text) {
                let cause = format!("{text:?} can match nothing: {}", form.rule);
                faults.push(Invalid::new(format!("spec.scope.{field}"), cause));
            }
        };
        let [namespace, key_form, value_form] = &*FORMS;
        let form_for = |key: &str| {
            if key == NAME_LABEL {
                namespace
            } else {
                value_form
            }
        };
        for (index, name) in self.namespaces.iter().flatten().enumerate() {
            check(format!("namespaces[{index}]"), name, namespace);
        }
        let none = Selector::default();
        let selector = self.namespace_selector.as_ref().unwrap_or(&none);
        for (field, labels) in [
            ("namespaceSelector.matchLabels", &selector.match_labels),
            ("matchLabels", &self.match_labels),
            ("clusterLabels", &self.cluster_labels),
        ] {
            for (key, value) in labels {
                check(field.to_owned(), key, key_form);
                check(field.to_owned(), value, value_form);
                check(field.to_owned(), value, form_for(key));
            }
        }
        for (index, requirement) in selector.match_expressions.iter().enumerate() {
            let field = |name| format!("namespaceSelector.matchExpressions[{index}].{name}");
            check(field("key"), &requirement.key, key_form);
            for value in &requirement.values {
                check(field("values"), value, value_form);
                check(field("values"), value, form_for(&requirement.key));
            }
        }
        if self.namespaces.as_ref().is_some_and(Vec::is_empty) {
            let cause = "an empty list matches nothing: leave it out to cover every namespace";
            faults.push(Invalid::new("spec.scope.namespaces", cause));
        }
        faults.dedup();
        faults
    }

    pub(super) fn validate(&self) -> Result<(), Invalid> {
        let selectors = self.namespace_selector.iter();
        let requirements = selectors.flat_map(|selector| &selector.match_expressions);
        for (index, requirement) in requirements.enumerate() {
            let (field, cause) = match (requirement.operator, requirement.values.len()) {
                (Operator::In | Operator::NotIn, 1..)
                | (Operator::Exists | Operator::DoesNotExist, 0) => continue,
                (Operator::Gt | Operator::Gte | Operator::Lt | Operator::Lte, _) => {
                    ("operator", "expected In, NotIn, Exists or DoesNotExist")
                }
                _ => (
                    "values",
                    "In and NotIn need values, and the other operators take none",
                ),
            };
            let field = format!("spec.scope.namespaceSelector.matchExpressions[{index}].{field}");
            return Err(Invalid::new(field, cause));
        }
        Ok(())
    }
}
