//! What the edit of one field means.

use serde_json::Value;
use smol_str::SmolStr;

use super::diff::Difference;
use super::secrets::is_secret;
use crate::engine::facts::{PartName, part_names};
use crate::engine::profile::{FieldPath, FieldReach, KindProfile, Role, Source, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Version,
    /// It replaces machines.
    Rollout,
    /// It replaces machines if a class names this template.
    ClassRollout,
    Scale,
    /// It is what unblocks a stuck upgrade.
    Repair,
    Cosmetic,
    /// No profile knows the field.
    Unknown,
}

impl Meaning {
    /// Whether it can do harm in mid-upgrade.
    pub fn is_risky(self) -> bool {
        matches!(
            self,
            Self::Version | Self::Rollout | Self::ClassRollout | Self::Scale
        )
    }
}

/// Which machines a version or rollout field takes.
#[derive(Clone, Debug)]
pub enum Reach {
    All,
    /// With the reason for the doubt.
    Perhaps(SmolStr),
    /// None of a cluster's pools.
    ControlPlane,
    /// Those whose labels no longer fit. It holds the old and the new list of requirements.
    Unfit(Box<[Value; 2]>),
}

#[derive(Clone, Debug)]
pub struct FieldChange {
    pub path: FieldPath,
    pub old: Option<Value>,
    pub new: Option<Value>,
    pub meaning: Meaning,
    pub reach: Reach,
    /// The kind does not let it change.
    pub immutable: bool,
    /// The platform accepts the edit, and does nothing.
    pub ignored: bool,
    /// How to get the new value of a fixed field, if its profile says.
    pub advice: Option<SmolStr>,
    /// The words of the CRD's rule that fixes it.
    pub crd_message: Option<SmolStr>,
    /// It is part of a reference to a template.
    pub names_template: bool,
    /// The pools or worker classes that it concerns, or `None` for the whole object.
    pub parts: Option<Vec<PartName>>,
    /// Its values must not be shown.
    pub secret: bool,
    pub hint: Option<SmolStr>,
}

impl FieldChange {
    pub(super) fn new(
        kind: &KindProfile,
        difference: Difference,
        old_object: &Value,
        new_object: &Value,
    ) -> Self {
        let Difference { path, old, new } = difference;
        let parts = part_names(kind, &path, old_object)
            .zip(part_names(kind, &path, new_object))
            .map(|(before, after)| concerned(&before, &after, [&old, &new]));
        let is_whole_part = kind.parts.iter().any(|part| part.each.end_at(&path));
        // A pool that enters or leaves a topology is created or deleted, not edited.
        let is_ending = is_whole_part && kind.role == Role::Cluster;
        let reach = reach(kind, &path, old_object, new_object);
        let meaning = match meaning(kind, &path) {
            Meaning::Rollout if reach.is_none() => Meaning::Cosmetic,
            _ if is_ending => Meaning::Cosmetic,
            _ if is_label(&path) => Meaning::Rollout,
            meaning => meaning,
        };
        let secret = [&old, &new]
            .into_iter()
            .flatten()
            .any(|value| is_secret(kind, &path, value));
        let hint = kind
            .hints
            .iter()
            .find(|hint| hint.path.cover(&path) && is_met(hint.when.as_ref(), old_object));
        let fixed = kind.fixed(&path, old_object, new_object);
        Self {
            meaning,
            reach: reach.unwrap_or(Reach::All),
            immutable: fixed.is_some_and(|rule| !rule.ignored),
            ignored: fixed.is_some_and(|rule| rule.ignored),
            advice: fixed.and_then(|rule| rule.advice.clone()),
            crd_message: None,
            names_template: kind.links.templates.cover(&path),
            parts,
            secret,
            hint: hint.map(|hint| hint.text.clone()),
            path,
            old,
            new,
        }
    }

    /// An edit through `/scale`.
    pub(super) fn replicas(old: i64, new: i64) -> Self {
        Self {
            path: FieldPath(
                ["spec", "replicas"]
                    .map(|name| Step::Field(name.into()))
                    .into(),
            ),
            old: Some(old.into()),
            new: Some(new.into()),
            meaning: Meaning::Scale,
            reach: Reach::All,
            immutable: false,
            ignored: false,
            advice: None,
            crd_message: None,
            names_template: false,
            parts: None,
            secret: false,
            hint: None,
        }
    }

    /// Whether it replaces machines, going by its path.
    pub fn rolls(&self) -> bool {
        self.meaning.is_risky() && self.meaning != Meaning::Scale
    }

    /// Labels are compared only where pools select a template by them.
    pub fn is_label(&self) -> bool {
        is_label(&self.path)
    }

    /// Whether any rule could mind it.
    pub fn is_judged(&self) -> bool {
        self.immutable
            || self.ignored
            || !matches!(self.meaning, Meaning::Repair | Meaning::Cosmetic)
    }
}

fn is_label(path: &FieldPath) -> bool {
    matches!(&path.0[..], [Step::Field(top), Step::Field(map), ..] if top == "metadata" && map == "labels")
}

/// The parts that a change concerns. An edit of the list of their names spares those that stay.
fn concerned(
    before: &[PartName],
    after: &[PartName],
    values: [&Option<Value>; 2],
) -> Vec<PartName> {
    let all = || before.iter().chain(after);
    let stays = |part: &PartName| before.contains(part) && after.contains(part);
    let lists_names = |value: &Value| {
        value.as_array().is_some_and(|names| {
            names
                .iter()
                .all(|name| all().any(|part| *name == part.name.as_str()))
        })
    };
    let edits_names = !all().all(stays) && values.into_iter().flatten().all(lists_names);
    let mut parts: Vec<_> = all()
        .filter(|part| !(edits_names && stays(part)))
        .cloned()
        .collect();
    parts.dedup();
    parts
}

fn meaning(kind: &KindProfile, path: &FieldPath) -> Meaning {
    let edits = &kind.edits;
    let table = [
        (&edits.version, Meaning::Version),
        (&edits.rollout, Meaning::Rollout),
        (&edits.class_rollout, Meaning::ClassRollout),
        (&edits.scale, Meaning::Scale),
        (&edits.repair, Meaning::Repair),
        (&edits.cosmetic, Meaning::Cosmetic),
    ];
    let fitting = table
        .into_iter()
        .filter_map(|(paths, meaning)| Some((paths.depth_in(path)?, meaning)));
    fitting
        .max_by_key(|(depth, _)| *depth)
        .map_or(Meaning::Unknown, |(_, meaning)| meaning)
}

/// `None` if the field touches no machine after all.
fn reach(kind: &KindProfile, path: &FieldPath, old: &Value, new: &Value) -> Option<Reach> {
    let mut rules = kind.effects.fields.iter();
    let fitting = rules.find(|rule| {
        rule.path.cover(path)
            && is_met(rule.when.as_ref(), old)
            && rule.unless.holds(new) == Ok(false)
    });
    let Some(rule) = fitting else {
        return Some(Reach::All);
    };
    let whole = |object| {
        rule.path
            .select(object)
            .first()
            .map_or(Value::Null, |it| Value::clone(it))
    };
    match rule.reach {
        FieldReach::None => None,
        FieldReach::Perhaps => Some(Reach::Perhaps(rule.reason.clone())),
        FieldReach::ControlPlane => Some(Reach::ControlPlane),
        FieldReach::Unfit => Some(Reach::Unfit([old, new].map(whole).into())),
    }
}

fn is_met(when: Option<&Source>, object: &Value) -> bool {
    when.is_none_or(|when| when.holds(object) == Ok(true))
}
