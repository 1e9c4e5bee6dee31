//! What a rule has found. `render::message` turns it into words.

use std::borrow::Cow;

use crate::engine::profile::FieldPath;
use crate::engine::rules::{Action, Rule};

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
    /// The changed fields that it is about.
    pub fields: Vec<FieldPath>,
    /// Why it only warns, though it would have denied.
    pub waiver: Option<Waiver>,
}

/// One line below the headline. Lines in a row that share a label show it once.
#[derive(Clone, Debug, PartialEq)]
pub struct Detail {
    pub label: &'static str,
    pub text: Cow<'static, str>,
}

impl Detail {
    pub fn new(label: &'static str, text: impl Into<Cow<'static, str>>) -> Self {
        Self {
            label,
            text: text.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waiver {
    Rollback,
    /// One Git commit raises the control plane and its pools, and arrives an object at a time.
    OneCommit,
    Override,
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
            fields: Vec::new(),
            waiver: None,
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

    /// Turns a denial into a warning, if there is a waiver.
    pub fn waived(self, waiver: Option<Waiver>) -> Self {
        match waiver {
            Some(_) if self.denies() => Self {
                action: Action::Warn,
                waiver,
                ..self
            },
            _ => self,
        }
    }

    pub fn denies(&self) -> bool {
        self.action == Action::Deny
    }

    /// Applies a policy's setting for the rule. `deny` lifts the warnings only of a rule that warns
    /// by default: the others warn where a denial could deadlock.
    pub fn tuned(self, setting: Action) -> Self {
        let action = match (self.rule.default, setting) {
            (Action::Deny, Action::Deny) => self.action,
            _ if self.waiver.is_some() => Action::Warn,
            _ => setting,
        };
        self.action(action)
    }
}
