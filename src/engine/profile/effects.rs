//! What a profile says about the machines that a rollout edit takes.

use serde::Deserialize;
use smol_str::SmolStr;

use super::{Paths, Source};

/// With none of these, a version or rollout edit replaces all the machines of its pool.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Effects {
    /// Its machines are updated where they stand.
    pub in_place: Source,
    /// Why no edit is sure to replace its machines.
    pub doubt: Option<SmolStr>,
    /// For a template: the machines of its users follow an edit of it at once.
    pub followed: bool,
    /// For a template: pools take it up by its labels, from the moment that it is created.
    pub selected: bool,
    /// For a pool: how it takes up such templates.
    pub selects: Option<TemplateSelection>,
    /// For a machine: its labels are kept, for [`FieldReach::Unfit`].
    pub by_labels: bool,
    /// The first that fits a field decides.
    pub fields: Vec<FieldEffect>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TemplateSelection {
    pub group: SmolStr,
    pub kind: SmolStr,
    /// A label selector.
    pub selector: Paths,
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
    /// For `perhaps`.
    #[serde(default)]
    pub reason: SmolStr,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FieldReach {
    None,
    Perhaps,
    ControlPlane,
    /// The field is a list of requirements on labels.
    Unfit,
}
