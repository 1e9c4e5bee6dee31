//! What a profile says about the machines that a rollout edit takes.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use smol_str::SmolStr;

use super::{Paths, Source};
use crate::engine::model::Version;

/// With none of these, a version or rollout edit replaces all the machines of its pool.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Effects {
    /// Its machines are updated where they stand.
    pub in_place: Source,
    /// Why no edit is sure to replace its machines, or for a template, those of its users.
    #[serde(rename = "doubt")]
    pub uncertain_because: Option<SmolStr>,
    /// For a template: the machines of its users follow an edit of it at once.
    pub followed: bool,
    /// For a template: pools take it up by its labels, from the moment that it is created.
    pub selected: bool,
    /// For a pool: the templates that it takes up. For such a template: the pools that it picks.
    pub selects: Option<TemplateSelection>,
    /// For a machine: its labels are kept, for [`FieldReach::Unfit`].
    pub by_labels: bool,
    /// Deleting it deletes machines. By default that holds for all but classes and templates.
    pub takes_machines: Option<Source>,
    /// The first that fits a field decides.
    pub fields: Vec<FieldEffect>,
}

impl Effects {
    /// The latest time for which `object` asks for a rollout.
    pub fn schedule_in(&self, object: &Value) -> Option<Timestamp> {
        let times = (self.fields.iter())
            .filter(|field| matches!(field.reach, FieldReach::Older))
            .flat_map(|field| field.path.select(object));
        times.filter_map(|time| time.as_str()?.parse().ok()).max()
    }

    /// The label selector by which `object` picks its templates or its pools.
    pub fn selector_in(&self, object: &Value) -> Option<Box<Value>> {
        let found = self.selects.as_ref()?.selector.select(object).pop()?;
        Some(found.clone().into())
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TemplateSelection {
    pub group: SmolStr,
    pub kind: SmolStr,
    /// A label selector. A template without one picks every pool of that kind.
    #[serde(default)]
    pub selector: Paths,
    /// For a template: what is made of it gets this label, with the picked pool's name. So it also
    /// reaches the pools that select that label.
    pub via: Option<SmolStr>,
    /// The names of the templates that its platform has merged the selected ones into.
    #[serde(default)]
    pub merged: Paths,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FieldEffect {
    pub path: Paths,
    pub reach: FieldReach,
    /// Read from the old object.
    pub when: Option<Source>,
    /// Read from the new object.
    #[serde(default)]
    pub unless: Source,
    /// It holds only for the machines of these versions.
    pub versions: Option<VersionRange>,
    /// For `perhaps`.
    #[serde(default)]
    pub reason: SmolStr,
}

/// A range of minors.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VersionRange {
    from: Option<Version>,
    below: Option<Version>,
}

impl VersionRange {
    pub fn contains(&self, version: &Version) -> bool {
        let has_reached = |bound| version.minors_ahead_of(bound) >= Some(0);
        self.from.as_ref().is_none_or(has_reached) && !self.below.as_ref().is_some_and(has_reached)
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FieldReach {
    None,
    Perhaps,
    /// No machine that exists, though the edit is judged.
    Later,
    ControlPlane,
    /// A cluster's pools too, even if the field is its version.
    Pools,
    /// Only the pools that replace their machines. The others give it to their later ones.
    Replaced,
    /// The field is a list of requirements on labels.
    Unfit,
    /// The field is a time, and takes the machines that were made before it.
    Older,
}
