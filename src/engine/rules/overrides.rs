//! Whether an object's override holds.

use jiff::Timestamp;

use super::immutable_change;
use crate::engine::facts::OverrideRequest;
use crate::engine::model::Rule;
use crate::engine::model::text::{duration, shorten};
use crate::engine::policy::Settings;

/// An override that is in force.
#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    pub reason: String,
    pub until: Timestamp,
    /// The rules that it is narrowed to.
    pub rules: Option<Vec<&'static Rule>>,
}

impl Override {
    /// The override, or why it is ignored. Being ignored is no error, so it can stay in Git.
    pub fn new(
        request: &OverrideRequest,
        settings: &Settings,
        now: Timestamp,
    ) -> Result<Self, String> {
        let reason = request
            .reason
            .as_deref()
            .filter(|reason| !reason.is_empty());
        let reason =
            reason.ok_or_else(|| format!("{} gives no reason", OverrideRequest::REASON))?;
        let until = request
            .until
            .as_deref()
            .ok_or_else(|| format!("{} is missing", OverrideRequest::UNTIL))?;
        let until: Timestamp = until.parse().map_err(|_| {
            format!(
                "{} is {:?}, which is not an RFC 3339 time",
                OverrideRequest::UNTIL,
                shorten(until, 40)
            )
        })?;
        if until <= now {
            return Err(format!("it expired at {until}"));
        }
        if until.duration_since(now) > settings.longest_override {
            return Err(format!(
                "it ends at {until}, more than {} from now",
                duration(settings.longest_override)
            ));
        }
        let rule = |id: &str| {
            super::by_id(id.trim())
                .map(|entry| entry.rule)
                .ok_or_else(|| {
                    format!(
                        "{} names {:?}, which is no rule",
                        OverrideRequest::RULES,
                        shorten(id.trim(), 40)
                    )
                })
        };
        let rules = request
            .rules
            .as_deref()
            .map(|ids| ids.split(',').map(rule).collect())
            .transpose()?;
        Ok(Self {
            reason: shorten(reason, 200).into(),
            until,
            rules,
        })
    }

    /// The provider refuses an immutable change anyway, so lifting that takes its name.
    pub fn lifts(&self, rule: &Rule) -> bool {
        self.rules
            .as_ref()
            .map_or(*rule != immutable_change::RULE, |rules| {
                rules.contains(&rule)
            })
    }
}
