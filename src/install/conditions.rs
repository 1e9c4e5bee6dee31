//! The CEL by which the API server decides whether to call the guard. It holds while the guard is
//! down, so it is what keeps a fleet's controllers running then.
//!
//! An error at run time would refuse the request, so whatever may be absent is read with `?`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use smol_str::SmolStr;

use crate::engine::profile::{KindProfile, Paths, account_prefix};

const IS_ACCOUNT: &str = "request.userInfo.username.startsWith('system:serviceaccount:')";
const STORED: &str = "(oldObject == null ? object : oldObject)";

pub const SPEC_CHANGED: &str = "object.?spec != oldObject.?spec";
/// A class's patch may read a cluster's labels and annotations.
pub const TOPOLOGY_METADATA_CHANGED: &str = "object.?spec.?topology.hasValue() &&
  (object.metadata.?labels != oldObject.metadata.?labels ||
   object.metadata.?annotations != oldObject.metadata.?annotations)";

/// Fields of `spec` that platforms let people change, unless a profile says otherwise.
const EVERYDAY_FIELDS: [&str; 3] = ["paused", "pausedUntil", "replicas"];

/// An entry's `matchConditions`. The API server runs every condition of the list, but stops within
/// one at the first term that is false. So there is only one.
pub fn conditions(name: &str, expression: &str) -> Value {
    json!([{"name": name, "expression": expression}])
}

/// Whether a request is `wanted`, and not one that the guard would let through in silence whatever
/// the fleet is doing. The terms that rule out most requests come first.
pub fn unless_exempt(wanted: &str, kinds: &[&KindProfile], controllers: &[SmolStr]) -> String {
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
    let (open_ended, exact): (Vec<_>, Vec<_>) = controllers
        .iter()
        .partition(|name| account_prefix(name).is_some());
    let exact: Vec<_> = exact.iter().map(|name| quoted(name)).collect();
    let exact = format!("request.userInfo.username in [\n{}]", exact.join(",\n"));
    let prefixes = open_ended.iter().filter_map(|name| account_prefix(name));
    let prefixes =
        prefixes.map(|prefix| format!("request.userInfo.username.startsWith({})", quoted(prefix)));
    let controller = any(std::iter::once(exact).chain(prefixes));
    format!(
        "// Not a controller.
!({controller}) &&
// What this entry is for.
({wanted}) &&
// Not another kind of the same group.
!({}) &&
// Not a controller's dry run.
!(request.?dryRun.orValue(false) && object != null && (\n{probe})) &&
// Not an object that another platform's operator runs.
!({foreign}) &&
// Not a ServiceAccount's update of a generated object.
!({IS_ACCOUNT} && request.operation == 'UPDATE' && (\n{generated})) &&
!has({STORED}.metadata.deletionTimestamp)",
        is_another_kind(kinds)
    )
}

/// Whether an update may touch a fixed field. Which fields the installed CRDs fix is known only at
/// run time, so this rules out only [`EVERYDAY_FIELDS`].
pub fn may_touch_fixed<'k>(
    kinds: &[&'k KindProfile],
    fixed: impl Fn(&'k KindProfile) -> Vec<&'k Paths>,
) -> String {
    let fixes_one = |kind: &&'k KindProfile| {
        let mut fields = fixed(kind).into_iter().flat_map(Paths::spec_fields);
        fields.any(|field| field.is_none_or(|field| EVERYDAY_FIELDS.contains(&field)))
    };
    let exceptions: Vec<_> = kinds.iter().copied().filter(fixes_one).collect();
    let everyday = list(EVERYDAY_FIELDS);
    format!(
        "{SPEC_CHANGED} && (!has(object.spec) || !has(oldObject.spec) ||
  object.spec.exists(f, !(f in {everyday}) && object.spec[?f] != oldObject.spec[?f]) ||
  oldObject.spec.exists(f, !(f in object.spec) && !(f in {everyday})) ||
  {})",
        is_of(&exceptions)
    )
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
    let term = |(fields, kinds): (Option<BTreeSet<_>>, Vec<&KindProfile>)| {
        let changed = match fields {
            None => SPEC_CHANGED.to_owned(),
            Some(fields) => format!(
                "{}.exists(f, object.?spec[?f] != oldObject.?spec[?f])",
                list(fields)
            ),
        };
        let named = is_named(
            "request.kind.kind",
            kinds.iter().map(|kind| kind.kind.as_str()),
        );
        format!("{named} &&\n  {changed}")
    };
    // By API group first, so that the API server skips all but one group's terms.
    any(by_group(kinds).map(|(group, kinds)| {
        let alike = grouped(kinds.into_iter().map(|kind| (fields(kind), kind)));
        let terms = any(alike.into_iter().map(term));
        format!("request.kind.group == {} && (\n{terms})", quoted(group))
    }))
}

/// Whether a ServiceAccount only fills in fields that `spec` lacked, as a controller does with
/// what it has provisioned.
pub fn fills_in() -> String {
    format!(
        "{IS_ACCOUNT} &&\n  oldObject.?spec.orValue({{}}).all(f, object.?spec[?f] == oldObject.spec[?f])"
    )
}

/// Whether an update touches an annotation that rolls, scales or resumes a pool.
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

pub fn touches_labels(kinds: &[&KindProfile]) -> String {
    format!(
        "{} &&\n  object.metadata.?labels != oldObject.metadata.?labels",
        is_of(kinds)
    )
}

/// Whether the request is for anything but a CRD that is of none of these kinds' groups.
pub fn is_no_other_crd(kinds: &[&KindProfile]) -> String {
    let groups = list(by_group(kinds).map(|(group, _)| group));
    format!(
        "request.resource.resource != 'customresourcedefinitions' ||\noldObject.spec.group in {groups}"
    )
}

/// Whether the request has come only because a rule for an open-ended kind takes its whole group.
fn is_another_kind(kinds: &[&KindProfile]) -> String {
    let open = by_group(kinds).filter(|(_, kinds)| kinds.iter().any(|kind| kind.is_open_ended()));
    any(open.map(|(group, kinds)| {
        let resources = kinds.iter().map(|kind| kind.resource.as_str());
        let known = is_named("request.resource.resource", resources);
        format!(
            "request.resource.group == {} &&\n  !({known})",
            quoted(group)
        )
    }))
}

/// Whether the request is for one of `some`, given that it is for one of `all`.
fn among(some: &[&KindProfile], all: &[&KindProfile]) -> String {
    let is_whole = |(group, kinds): &(&str, Vec<&KindProfile>)| {
        kinds.len() == all.iter().filter(|kind| kind.group == *group).count()
    };
    let (whole, partial): (Vec<_>, Vec<_>) = by_group(some).partition(is_whole);
    let whole = (!whole.is_empty()).then(|| {
        format!(
            "request.kind.group in {}",
            list(whole.iter().map(|(group, _)| *group))
        )
    });
    let partial = partial.iter().map(|(_, kinds)| is_of(kinds));
    either(whole.into_iter().chain(partial).collect())
}

/// Several projects have a Cluster or a NodePool, so the group counts too.
pub fn is_of(kinds: &[&KindProfile]) -> String {
    let each = by_group(kinds).map(|(group, kinds)| {
        let named = is_named(
            "request.kind.kind",
            kinds.iter().map(|kind| kind.kind.as_str()),
        );
        format!("request.kind.group == {} && {named}", quoted(group))
    });
    either(each.collect())
}

/// Whether `variable` is one of `names`, of which one that starts with `*` is an ending.
fn is_named<'n>(variable: &str, names: impl Iterator<Item = &'n str>) -> String {
    let names: BTreeSet<_> = names.collect();
    let endings: Vec<_> = names
        .iter()
        .filter_map(|name| name.strip_prefix('*'))
        .collect();
    let others = names
        .iter()
        .copied()
        .filter(|name| !endings.iter().any(|ending| name.ends_with(ending)));
    let others: Vec<_> = others.collect();
    let named = (!others.is_empty()).then(|| format!("{variable} in {}", list(others)));
    let endings = endings
        .iter()
        .map(|ending| format!("{variable}.endsWith({})", quoted(ending)));
    either(named.into_iter().chain(endings).collect())
}

fn by_group<'k>(
    kinds: &[&'k KindProfile],
) -> impl Iterator<Item = (&'k str, Vec<&'k KindProfile>)> + use<'k> {
    grouped(kinds.iter().map(|&kind| (kind.group.as_str(), kind))).into_iter()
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
        [] => "false".to_owned(),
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
