//! What the edit of one field means.

use jiff::Timestamp;
use serde_json::Value;
use smol_str::SmolStr;

use super::diff::Difference;
use super::secrets::is_secret;
use crate::engine::facts::{PartName, part_names};
use crate::engine::model::{GroupKind, Version};
use crate::engine::profile::{
    FieldPath, FieldReach, KindProfile, Role, Source, Step, VersionRange, is_zero,
};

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
    /// With the reason why that is not certain.
    Perhaps(SmolStr),
    /// None that exists.
    Later,
    /// Those of a cluster's pools too, which its version does not reach otherwise.
    Pools,
    /// Those of the pools that are not updated in place.
    Replaced,
    /// Those of the pools whose version is outside this range.
    Outside(Box<VersionRange>),
    /// None of a cluster's pools.
    ControlPlane,
    /// Those whose labels no longer fit. It holds the old and the new list of requirements.
    Unfit(Box<[Value; 2]>),
    /// Those that were made before this time, once it has come.
    Older(Timestamp),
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
    /// The platform accepts the edit, and changes no machine.
    pub ignored: bool,
    /// How the platform stops working after an edit that it accepts and cannot carry out.
    pub stops: Option<SmolStr>,
    /// It decides which pools take up this template.
    pub(super) picks_pools: bool,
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
        let mut reach = reach(kind, &path, old_object, new_object);
        let names_template = kind.links.templates.cover(&path);
        let selects = kind
            .effects
            .selects
            .as_ref()
            .filter(|_| kind.effects.selected);
        let picks_pools = kind.effects.selected && is_label(&path)
            || selects.is_some_and(|selects| selects.selector.cover(&path));
        let texts = old
            .as_ref()
            .and_then(Value::as_str)
            .zip(new.as_ref().and_then(Value::as_str));
        let meaning = match (meaning(kind, &path), texts) {
            (Meaning::Rollout, _) if reach.is_none() => Meaning::Cosmetic,
            (Meaning::Version, _) if reach.is_none() => Meaning::Repair,
            (Meaning::Repair, _) if matches!(reach, Some(Reach::Perhaps(_))) => Meaning::Unknown,
            _ if is_ending => Meaning::Cosmetic,
            _ if is_label(&path) => Meaning::Rollout,
            (_, Some((old, new))) if names_template && changes_api_group(&path, old, new) => {
                Meaning::Rollout
            }
            (Meaning::Version, Some((old, new))) if Version::differs_in_architecture(old, new) => {
                Meaning::Rollout
            }
            (meaning, _) => meaning,
        };
        let api_version =
            GroupKind::version_of(new_object["apiVersion"].as_str().unwrap_or_default());
        if let ((Some(zero), None) | (None, Some(zero)), Some(Reach::All | Reach::Replaced)) =
            ((&old, &new), &reach)
            && meaning == Meaning::Rollout
            && is_zero(zero)
            && !picks_pools
            && !is_label(&path)
            && !kind.compare.counts_as_set(api_version, &path, zero)
        {
            reach = Some(Reach::Perhaps(
                format!("its platform may take {zero} for no value").into(),
            ));
        }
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
            immutable: fixed.is_some_and(|rule| !rule.ignored && rule.stops.is_none()),
            ignored: fixed.is_some_and(|rule| rule.ignored || rule.stops.is_some()),
            stops: fixed.and_then(|rule| rule.stops.clone()),
            picks_pools,
            advice: fixed.and_then(|rule| rule.advice.clone()),
            crd_message: None,
            names_template,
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
            stops: None,
            picks_pools: false,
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

    /// Whether it is a label by which pools select this template, or its selector of pools.
    pub fn picks_pools(&self) -> bool {
        self.picks_pools
    }

    /// Whether any rule could apply to it.
    pub fn is_judged(&self) -> bool {
        self.immutable
            || self.ignored
            || !matches!(self.meaning, Meaning::Repair | Meaning::Cosmetic)
    }
}

fn is_label(path: &FieldPath) -> bool {
    matches!(&path.0[..], [Step::Field(top), Step::Field(map), ..] if top == "metadata" && map == "labels")
}

/// Whether this field of a reference points it into another API group. Controllers rewrite the version.
fn changes_api_group(path: &FieldPath, old: &str, new: &str) -> bool {
    match path.0.last() {
        Some(Step::Field(name)) if name == "apiVersion" => {
            GroupKind::group_of(old) != GroupKind::group_of(new)
        }
        Some(Step::Field(name)) => name == "apiGroup",
        _ => false,
    }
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

pub(super) fn meaning(kind: &KindProfile, path: &FieldPath) -> Meaning {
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
    // A cluster's pools have versions of their own, so there the plan looks at each.
    let is_own_version = |range: &VersionRange| {
        let asked = || Version::parse(kind.version.asked.values(new).ok()?.first()?.as_str()?);
        kind.role == Role::Cluster || asked().is_some_and(|asked| range.contains(&asked))
    };
    let fitting = rules.find(|rule| {
        rule.path.cover(path)
            && is_met(rule.when.as_ref(), old)
            && rule.unless.holds_after(old, new) == Ok(false)
            && rule.versions.as_ref().is_none_or(is_own_version)
    });
    let Some(rule) = fitting else {
        return Some(Reach::All);
    };
    let whole = |object| {
        rule.path
            .select(object)
            .first()
            .map_or(Value::Null, |value| Value::clone(value))
    };
    match rule.reach {
        FieldReach::None => (rule.versions.clone())
            .filter(|_| kind.role == Role::Cluster)
            .map(|range| Reach::Outside(range.into())),
        FieldReach::Later => Some(Reach::Later),
        FieldReach::Pools => Some(Reach::Pools),
        FieldReach::Replaced => {
            (kind.effects.in_place.holds(old) != Ok(true)).then_some(Reach::Replaced)
        }
        FieldReach::Perhaps => Some(Reach::Perhaps(rule.reason.clone())),
        FieldReach::ControlPlane => Some(Reach::ControlPlane),
        FieldReach::Older => {
            let value = path.ancestor_in(new, path.0.len())?;
            let time = value.as_str().filter(|time| !time.is_empty())?;
            Some(time.parse().map_or(Reach::All, Reach::Older))
        }
        FieldReach::Unfit => Some(Reach::Unfit([old, new].map(whole).into())),
    }
}

fn is_met(when: Option<&Source>, object: &Value) -> bool {
    when.is_none_or(|when| when.holds(object) == Ok(true))
}
