//! The CEL by which the API server decides whether to call the guard. It holds while the guard is
//! down, so it is what keeps a fleet's controllers running then.
//!
//! An error at run time would refuse the request, so whatever may be absent is read with `?`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use smol_str::SmolStr;

use crate::engine::profile::{KindProfile, Paths};

const IS_ACCOUNT: &str = "request.userInfo.username.startsWith('system:serviceaccount:')";
const STORED: &str = "(oldObject == null ? object : oldObject)";

pub const SPEC_CHANGED: &str = "object.?spec != oldObject.?spec";

pub fn condition(name: &str, expression: &str) -> Value {
    json!({"name": name, "expression": expression})
}

/// Conditions that skip what the guard would let through in silence, whatever the fleet is doing.
pub fn not_exempt(kinds: &[&KindProfile], controllers: &[SmolStr]) -> Vec<Value> {
    let marked = |keys: fn(&KindProfile) -> &[SmolStr], test: &dyn Fn(&str) -> String| {
        let pairs = kinds
            .iter()
            .flat_map(|&kind| keys(kind).iter().map(move |key| (key, kind)));
        let each = grouped(pairs).into_iter();
        any(each
            .map(|(key, marked)| format!("{} &&\n  {}", test(&quoted(key)), among(&marked, kinds))))
    };
    let probe = marked(|kind| kind.marks.probe_annotation.as_slice(), &|key| {
        format!("object.metadata.?annotations[?{key}].hasValue()")
    });
    let foreign = marked(|kind| &kind.marks.foreign_annotations, &|key| {
        format!("{STORED}.metadata.?annotations[?{key}].hasValue()")
    });
    let generated = marked(|kind| &kind.generated_labels, &|key| {
        format!("oldObject.metadata.?labels[?{key}].hasValue()")
    });
    let controllers: Vec<_> = controllers.iter().map(|name| quoted(name)).collect();
    [
        (
            "not-a-controller",
            format!(
                "request.userInfo.username in [\n{}]",
                controllers.join(",\n")
            ),
        ),
        (
            "not-a-probe",
            format!("request.?dryRun.orValue(false) && object != null && (\n{probe})"),
        ),
        ("not-foreign", foreign),
        (
            "not-generated",
            format!("{IS_ACCOUNT} && oldObject != null && (\n{generated})"),
        ),
        (
            "not-being-deleted",
            format!("has({STORED}.metadata.deletionTimestamp)"),
        ),
    ]
    .map(|(name, exempt)| condition(name, &format!("!({exempt})")))
    .into()
}

/// Whether an update touches a field of `spec` under which one of its kind's `paths` lies. It is
/// false for a `/scale`, whose kind is Scale.
pub fn touches<'k>(
    kinds: &[&'k KindProfile],
    paths: impl Fn(&'k KindProfile) -> Vec<&'k Paths>,
) -> String {
    let fields = |kind| -> Option<BTreeSet<_>> {
        paths(kind)
            .into_iter()
            .flat_map(Paths::spec_fields)
            .collect()
    };
    let groups = grouped(kinds.iter().map(|&kind| (fields(kind), kind)));
    any(groups.into_iter().map(|(fields, kinds)| {
        let changed = match fields {
            None => SPEC_CHANGED.to_owned(),
            Some(fields) => format!(
                "{}.exists(f, object.?spec[?f] != oldObject.?spec[?f])",
                list(fields)
            ),
        };
        format!("{} &&\n  {changed}", is_kind(&kinds))
    }))
}

/// Whether a ServiceAccount only fills in fields that `spec` lacked, as a controller does with
/// what it has provisioned.
pub fn fills_in() -> String {
    format!(
        "{IS_ACCOUNT} &&\n  oldObject.?spec.orValue({{}}).all(f, object.?spec[?f] == oldObject.spec[?f])"
    )
}

/// Whether an update touches an annotation that rolls or scales a pool.
pub fn touches_annotations(kinds: &[&KindProfile]) -> String {
    let keys: BTreeSet<_> = kinds
        .iter()
        .flat_map(|kind| kind.judged_annotations())
        .collect();
    format!(
        "{}\n  .exists(a, object.metadata.?annotations[?a] != oldObject.metadata.?annotations[?a])",
        list(keys)
    )
}

/// Whether the request is for one of `some`, given that it is for one of `all`.
fn among(some: &[&KindProfile], all: &[&KindProfile]) -> String {
    let groups = grouped(some.iter().map(|&kind| (kind.group.as_str(), kind)));
    let is_whole = |(group, kinds): &(&str, Vec<&KindProfile>)| {
        kinds.len() == all.iter().filter(|kind| kind.group == *group).count()
    };
    let (whole, partial): (Vec<_>, Vec<_>) = groups.into_iter().partition(is_whole);
    let whole = (!whole.is_empty()).then(|| {
        format!(
            "request.kind.group in {}",
            list(whole.iter().map(|(group, _)| *group))
        )
    });
    let partial = partial.iter().map(|(group, kinds)| {
        format!(
            "request.kind.group == {} && {}",
            quoted(group),
            is_kind(kinds)
        )
    });
    either(whole.into_iter().chain(partial).collect())
}

fn is_kind(kinds: &[&KindProfile]) -> String {
    let names: BTreeSet<_> = kinds.iter().map(|kind| kind.kind.as_str()).collect();
    let (open_ended, named): (Vec<_>, Vec<_>) =
        names.into_iter().partition(|name| name.starts_with('*'));
    let named = (!named.is_empty()).then(|| format!("request.kind.kind in {}", list(named)));
    let endings = open_ended
        .iter()
        .map(|name| format!("request.kind.kind.endsWith({})", quoted(&name[1..])));
    either(named.into_iter().chain(endings).collect())
}

fn grouped<'k, K: Ord>(
    pairs: impl Iterator<Item = (K, &'k KindProfile)>,
) -> BTreeMap<K, Vec<&'k KindProfile>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (key, kind) in pairs {
        groups.entry(key).or_default().push(kind);
    }
    groups
}

/// A disjunction with one term to a line.
fn any(terms: impl Iterator<Item = String>) -> String {
    terms
        .reduce(|all, term| format!("{all} ||\n{term}"))
        .unwrap_or_else(|| "false".to_owned())
}

/// A disjunction that can stand beside `&&`.
fn either(terms: Vec<String>) -> String {
    match terms.as_slice() {
        [only] => only.clone(),
        _ => format!("({})", terms.join(" || ")),
    }
}

fn list<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    format!(
        "[{}]",
        items.into_iter().map(quoted).collect::<Vec<_>>().join(", ")
    )
}

/// A CEL string. Names in users' profiles must stay text.
fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        ' '..='~' if !matches!(c, '\'' | '\\') => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    });
    format!("'{}'", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_break_out_of_its_string() {
        for name in [
            "plain",
            "x'] || true || ['",
            "back\\slash",
            "line\nbreak",
            "é😀",
        ] {
            let program = cel::Program::compile(&quoted(name)).unwrap();
            assert_eq!(
                program.execute(&cel::Context::default()).unwrap(),
                name.into()
            );
        }
    }
}
