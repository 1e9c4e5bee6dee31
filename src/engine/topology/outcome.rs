//! What an edit does to one topology.

use std::fmt;

use smol_str::SmolStr;

use super::Member;
use crate::engine::model::text::list;

#[derive(Debug, PartialEq)]
pub enum TopologyChange {
    /// It cannot be computed here, as when its class is not known or the budget is spent.
    Unknown(String),
    /// Cluster API can no longer compute it.
    Breaks(String),
    Computed {
        /// Only those whose machines it touches.
        members: Vec<(Member, MemberChange)>,
        /// It could not be computed before the edit, so `members` are set against what it last generated.
        is_repair: bool,
    },
}

impl TopologyChange {
    /// Part of every reason for uncertainty that a live cluster would not give.
    pub const HIDDEN: &str = "the snapshot hides";
    pub(super) const PAST_LIMITS: &str = "passes the guard's limits on steps, depth or output";
    pub(super) const LATE: &str = "the guard ran out of time";
    pub(super) const OVER_BUDGET: &str =
        "the guard's budget of work and memory for one review is spent";

    /// Which of the guard's own limits is behind a reason for uncertainty, if any is.
    pub fn limit_in(reason: &str) -> Option<&'static str> {
        match reason {
            Self::LATE => Some(Self::LATE),
            Self::OVER_BUDGET => Some(Self::OVER_BUDGET),
            _ => reason
                .ends_with(Self::PAST_LIMITS)
                .then_some("a template passes the guard's limits"),
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum MemberChange {
    Removed,
    /// At least one.
    Rolls(Vec<Cause>),
}

/// Which variables, through which patch, change which field.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cause {
    pub variables: Vec<String>,
    pub patch: Option<SmolStr>,
    /// The template's kind, with its name if its own content changes. Empty for a topology's field.
    pub template: String,
    /// Empty if it is not known.
    pub field: String,
    /// Such as `memoryMiB: 8192 -> 16384`, where that is no secret.
    pub values: Option<String>,
    /// Why the machines may stay after all.
    pub uncertain_because: Option<String>,
}

impl Cause {
    /// One that names no patch or field.
    pub fn uncertain(reason: String) -> Self {
        Self {
            uncertain_because: Some(reason),
            ..Self::default()
        }
    }

    /// Whether it names no patch or field.
    pub fn is_blank(&self) -> bool {
        self.template.is_empty() && self.field.is_empty()
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            variables,
            patch,
            template,
            field,
            ..
        } = self;
        let place = match (field.is_empty(), template.is_empty()) {
            (false, false) => format!("{field} in {template}"),
            _ => format!("{field}{template}"),
        };
        let plural = variables.len() > 1;
        let noun = if plural { "variables" } else { "variable" };
        let verb = match (field.is_empty(), plural) {
            (true, _) => "may change",
            (_, true) => "change",
            _ => "changes",
        };
        match patch {
            Some(patch) if variables.is_empty() => write!(f, "patch {patch} {verb} {place}"),
            Some(patch) => write!(
                f,
                "{noun} {}, through patch {patch}, {verb} {place}",
                list(variables, 3)
            ),
            None => write!(f, "{place} {verb}"),
        }?;
        self.values
            .iter()
            .try_for_each(|values| write!(f, " ({values})"))
    }
}
