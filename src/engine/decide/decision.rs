//! What comes of judging an edit, and how the asker hears it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::engine::findings::{Detail, Finding, Waiver, message};
use crate::engine::model::{Action, ObjectId};
use crate::engine::policy::Mode;
use crate::engine::rules::Override;
use crate::engine::rules::pace::Reservation;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Allow,
    Warn,
    Deny,
}

impl Verdict {
    pub fn of(findings: &[Finding]) -> Self {
        match findings.iter().map(|finding| finding.action).max() {
            None => Self::Allow,
            Some(Action::Warn) => Self::Warn,
            Some(Action::Deny) => Self::Deny,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Warn => "warn",
            Self::Deny => "deny",
        }
    }
}

/// What enforcement would do. The mode is applied last, so the record shows the raw verdict.
#[derive(Clone, Debug, Default)]
pub struct Decision {
    /// The worst first.
    pub findings: Vec<Finding>,
    pub mode: Mode,
    /// The last lines of a denial: what would pass, and how to override it.
    pub way_out: Vec<Detail>,
    /// The override, if it lifted a denial.
    pub overridden: Option<Override>,
    /// What a dry run would do to machines, if a policy asks for that.
    pub plan: Option<String>,
    /// Why the object could not be judged. It is then allowed.
    pub unreadable: Option<String>,
    /// Before answering, read these into `Change::confirmed` and decide once more. A denial lists
    /// only the classes and templates that it lacked.
    pub to_read: Vec<ObjectId>,
    /// The slots that the edit takes if it is let through.
    pub reservation: Option<Reservation>,
    /// Each cluster in which it starts a rollout, with what that is of, in words.
    pub starts: BTreeMap<ObjectId, String>,
}

impl Decision {
    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.findings)
    }

    /// Whether the edit is stopped, in its mode.
    pub fn refuses(&self) -> bool {
        self.mode == Mode::Enforce && self.verdict() == Verdict::Deny
    }

    /// The findings as the asker hears them in its mode.
    pub fn into_answer(mut self) -> Self {
        match self.mode {
            Mode::Enforce => return self,
            Mode::Audit => (self.findings, self.unreadable) = (Vec::new(), None),
            Mode::Warn => {}
        }
        for finding in self.findings.iter_mut().filter(|finding| finding.denies()) {
            (finding.action, finding.waiver) = (Action::Warn, Some(Waiver::WarnMode));
        }
        self
    }

    /// The answer as findings alone, of which the last denial carries the way out.
    pub fn into_findings(self) -> Vec<Finding> {
        let mut answer = self.into_answer();
        if let Some(last) = answer.findings.iter_mut().rfind(|finding| finding.denies()) {
            last.details.extend(answer.way_out);
        }
        answer.findings
    }

    pub fn denial(&self) -> String {
        message::denial(&self.findings, &self.way_out)
    }

    /// One line for each finding that only warns, or for an object that could not be read.
    pub fn warnings(&self) -> Vec<String> {
        let unreadable = self
            .unreadable
            .iter()
            .map(|cause| format!("upgrade-guard: {cause}."));
        let warnings = self.findings.iter().filter(|finding| !finding.denies());
        let lines = (self.plan.iter().cloned())
            .chain(warnings.map(Finding::headline))
            .chain(unreadable);
        lines
            .take(message::MOST_WARNINGS)
            .map(|line| message::warning(&line))
            .collect()
    }
}
