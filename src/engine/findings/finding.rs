//! What a rule has found. `message` turns it into words.

use std::borrow::Cow;

use super::activity::ProgressReport;
use super::message::Line;
use super::{Audience, Remedy};
use crate::engine::change::FieldChange;
use crate::engine::model::{Action, DenialSort, Rule};
use crate::engine::profile::FieldPath;

const ROLLBACK: &str = "Allowed as a rollback: ";

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub action: Action,
    /// What is so. It names the object, and holds no time that is relative to now.
    pub situation: String,
    /// What follows for a denial: "{situation}, so {refusal}."
    pub refusal: Cow<'static, str>,
    /// What follows for a warning: "{situation}; {caution}."
    pub caution: Cow<'static, str>,
    pub details: Vec<Detail>,
    /// Why it only warns, though it would have denied.
    pub waiver: Option<Waiver>,
    /// For a way out of an upgrade, which can only warn: the words that its headline starts with.
    pub(super) allowed_as: Option<&'static str>,
    pub sort: DenialSort,
    pub audience: Audience,
}

const MOST_FIELDS: usize = 25;

/// Something that is said below the headline.
#[derive(Clone, Debug)]
pub enum Detail {
    Changed(Box<FieldChange>),
    Progress(ProgressReport),
    Remedy(Remedy),
    /// Evidence or a reason that only people read.
    Said(Line),
}

impl Detail {
    pub fn new(label: &'static str, text: impl Into<Cow<'static, str>>) -> Self {
        Self::Said(Line::new(label, text))
    }

    /// The first `most` of `texts`, and how many more there are.
    pub fn some_of(
        label: &'static str,
        mut texts: impl Iterator<Item = String>,
        most: usize,
    ) -> Vec<Self> {
        let mut shown: Vec<_> = texts.by_ref().take(most).collect();
        let more = texts.count();
        shown.extend((more > 0).then(|| format!("and {more} more")));
        shown
            .into_iter()
            .map(|text| Self::new(label, text))
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waiver {
    Override,
    /// The policy is in warn mode.
    WarnMode,
}

impl Finding {
    pub fn new(rule: &'static Rule, situation: impl Into<String>) -> Self {
        Self {
            rule,
            action: rule.default,
            situation: situation.into(),
            refusal: "".into(),
            caution: "".into(),
            details: Vec::new(),
            waiver: None,
            allowed_as: None,
            sort: rule.sort,
            audience: Audience::default(),
        }
    }

    pub fn action(self, action: Action) -> Self {
        Self { action, ..self }
    }

    pub fn refusal(self, clause: impl Into<Cow<'static, str>>) -> Self {
        Self {
            refusal: clause.into(),
            ..self
        }
    }

    pub fn caution(self, clause: impl Into<Cow<'static, str>>) -> Self {
        Self {
            caution: clause.into(),
            ..self
        }
    }

    pub fn detail(self, label: &'static str, text: impl Into<Cow<'static, str>>) -> Self {
        self.details([Detail::new(label, text)])
    }

    pub fn details(mut self, details: impl IntoIterator<Item = Detail>) -> Self {
        self.details.extend(details);
        self
    }

    pub fn remedy(self, remedy: Remedy) -> Self {
        self.details([Detail::Remedy(remedy)])
    }

    /// Makes it a warning, with this caution.
    pub fn warns(self, clause: impl Into<Cow<'static, str>>) -> Self {
        self.action(Action::Warn).caution(clause)
    }

    /// Says which fields the finding is about, ahead of its other details.
    pub fn changed(mut self, fields: &[&FieldChange]) -> Self {
        let more = fields.len().saturating_sub(MOST_FIELDS);
        let shown = fields.iter().take(MOST_FIELDS);
        let shown = shown.map(|field| Detail::Changed(Box::new((*field).clone())));
        let rest =
            (more > 0).then(|| Detail::new("You changed", format!("and {more} more fields")));
        self.details.splice(..0, shown.chain(rest));
        self
    }

    /// Gives the reason for which it is to warn in place of a denial.
    pub fn waived(self, waiver: Option<Waiver>) -> Self {
        Self { waiver, ..self }
    }

    /// Makes it a warning that no policy can turn into a denial. With a `lead`, that says it all.
    pub fn allowed(mut self, lead: &'static str) -> Self {
        (self.action, self.allowed_as) = (Action::Warn, Some(lead));
        if lead.is_empty() {
            self
        } else {
            self.caution("")
        }
    }

    pub fn allowed_as_rollback(mut self) -> Self {
        // Why it would be refused, and what to do then, would only mislead.
        (self.details).retain(|detail| matches!(detail, Detail::Changed(_) | Detail::Progress(_)));
        self.allowed(ROLLBACK)
    }

    pub fn is_allowed_rollback(&self) -> bool {
        self.allowed_as == Some(ROLLBACK)
    }

    /// One Git commit raises the control plane and its pools, and arrives an object at a time.
    pub fn allowed_as_commit_step(self) -> Self {
        self.allowed(
            "Allowed, so that a commit that raises the control plane and its pools can converge: ",
        )
    }

    /// For a denial that waiting cannot end, under a rule whose denials mostly pass by themselves.
    pub fn must_change(self) -> Self {
        Self {
            sort: DenialSort::MustChange,
            ..self
        }
    }

    /// The changed fields that it is about.
    pub fn fields(&self) -> impl Iterator<Item = &FieldPath> {
        self.details.iter().filter_map(|detail| match detail {
            Detail::Changed(field) => Some(&field.path),
            _ => None,
        })
    }

    /// How many nodes are done, out of how many, in the upgrade that it is about.
    pub fn nodes_done(&self) -> Option<(u32, u32)> {
        self.details.iter().find_map(|detail| match detail {
            Detail::Progress(progress) => progress.done,
            _ => None,
        })
    }

    pub fn denies(&self) -> bool {
        self.action == Action::Deny
    }

    /// Applies a policy's setting for the rule, and then the waiver. `deny` lifts the warnings only
    /// of a rule that warns by default: the others warn where a denial could deadlock.
    pub fn tuned(self, setting: Action) -> Self {
        let action = match (self.rule.default, setting) {
            _ if self.allowed_as.is_some() => Action::Warn,
            (Action::Deny, Action::Deny) => self.action,
            _ => setting,
        };
        match self
            .waiver
            .filter(|_| self.denies() || action == Action::Deny)
        {
            Some(_) => self.action(Action::Warn),
            None => self.action(action).waived(None),
        }
    }
}
