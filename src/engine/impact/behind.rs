//! Which of an edit's fields are behind a member's rollout.

use crate::engine::change::{Change, FieldChange, Meaning};
use crate::engine::facts::TopologyEntry;
use crate::engine::profile::{Role, Step};
use crate::engine::topology::Cause;

pub struct Behind<'a> {
    pub fields: Vec<&'a FieldChange>,
    /// The causes name them. Otherwise they are all that could be behind it.
    pub is_sure: bool,
    pub is_judged: bool,
}

/// `entry` is `None` for the control plane. The result is `None` if the edit cannot reach the member.
pub fn fields_behind<'a>(
    change: &'a Change,
    entry: Option<&TopologyEntry>,
    causes: &[Cause],
) -> Option<Behind<'a>> {
    let of_cluster = change.kind.role == Role::Cluster;
    let concerns = |field: &&FieldChange| match (&field.parts, entry) {
        (None, None) => true,
        (None, Some(_)) => !field.path.0.contains(&Step::Field("controlPlane".into())),
        (Some(parts), Some(entry)) => parts.iter().any(|part| {
            if of_cluster {
                *part == entry.part
            } else {
                entry.is_of(part)
            }
        }),
        (Some(_), None) => false,
    };
    let rolling = change
        .fields
        .iter()
        .filter(|field| is_input(change, field))
        .filter(concerns);
    let all: Vec<_> = rolling
        .clone()
        .chain(change.latent.iter().filter(concerns))
        .collect();
    let is_named = |field: &&FieldChange| causes.iter().any(|cause| is_behind(field, cause));
    let named: Vec<_> = all.iter().copied().filter(is_named).collect();
    let is_certain = causes.iter().any(|cause| cause.doubt.is_none());
    // An extension sees every label and count. On that doubt alone, scaling stays scaling.
    let is_judged = is_certain
        || !of_cluster
        || rolling.clone().next().is_some()
        || causes.iter().any(|it| !it.field.is_empty()) && !named.is_empty();
    let is_sure = !named.is_empty();
    let fields = match (is_sure, rolling.clone().next()) {
        (true, _) => named,
        (false, Some(_)) if of_cluster => rolling.collect(),
        _ => all,
    };
    (!fields.is_empty() || !causes.iter().all(Cause::is_blank)).then_some(Behind {
        is_judged: is_judged && !fields.is_empty(),
        fields,
        is_sure,
    })
}

/// Whether the field rolls machines only through what a topology makes of it.
pub fn is_input(change: &Change, field: &FieldChange) -> bool {
    let in_topology = field.path.0.get(1) == Some(&Step::Field("topology".into()));
    field.rolls() && !field.immutable && (in_topology || change.kind.role != Role::Cluster)
}

fn is_behind(field: &FieldChange, cause: &Cause) -> bool {
    let names: Vec<_> = field
        .path
        .0
        .iter()
        .filter_map(|step| match step {
            Step::Field(name)
            | Step::Entry {
                key: Some((_, name)),
                ..
            } => Some(name.as_str()),
            Step::Entry { .. } => None,
        })
        .collect();
    let reads = |test: &dyn Fn(&str) -> bool| cause.variables.iter().any(|path| test(path));
    let builtin = |part: &str| reads(&|path| path.starts_with("builtin.") && path.contains(part));
    let variable = names
        .iter()
        .position(|it| *it == "variables")
        .and_then(|at| names[at + 1..].iter().find(|it| **it != "overrides"));
    match (variable, &names[..]) {
        _ if field.meaning == Meaning::Version => true,
        (Some(name), _) => reads(&|path| path.split(['.', '[']).next() == Some(name)),
        (_, ["spec", "patches", name, ..]) => cause.patch.as_deref() == Some(name),
        (_, ["spec", "template", ..]) => cause.patch.is_none(),
        (_, ["spec", "clusterNetwork", ..]) => builtin(".network"),
        (_, [.., "labels" | "annotations", key]) => builtin(key),
        (_, [.., "replicas"]) => builtin(".replicas"),
        _ if field.names_template => cause.patch.is_none() && !cause.template.is_empty(),
        // Another class or worker class can be behind anything.
        (_, [.., last]) => {
            last.starts_with("class")
                || names.contains(&"classRef")
                || cause.template.is_empty() && !cause.is_blank()
        }
        _ => false,
    }
}
