//! A finding's or a decision's whole text. Everything that came from an object passes through
//! here, where it is made harmless and bounded.

use crate::engine::decide::{Decision, Detail, Finding, Waiver};
use crate::engine::model::text::{defuse, printable, shorten};
use crate::engine::rules::Action;

const LABEL_WIDTH: usize = 13;
/// Room for a command that names an object with the longest legal name.
const LONGEST_LINE: usize = 900;
/// The API server cuts every warning to this once a request's add up to 4,096.
const LONGEST_WARNING: usize = 256;
const MOST_WARNINGS: usize = 12;
const MOST_FINDINGS_IN_FULL: usize = 8;

impl Finding {
    /// The first line, which stands alone: GitOps tools show little more.
    pub fn headline(&self) -> String {
        let (start, joint, end): (_, _, &str) = match (self.action, self.waiver) {
            (_, Some(Waiver::Rollback)) => ("Allowed as a rollback: ", "", ""),
            (_, Some(Waiver::OneCommit)) => (
                "Allowed, so that a commit that raises the control plane and its pools can converge: ",
                "",
                "",
            ),
            (_, Some(Waiver::Override)) => ("Overridden: ", "; ", &self.caution),
            (Action::Warn, None) => ("", "; ", &self.caution),
            (Action::Deny, None) => ("", ", so ", &self.refusal),
        };
        let joint = if end.is_empty() { "" } else { joint };
        let line = [
            "[",
            self.rule.id,
            "] ",
            start,
            self.situation.trim_end_matches('.'),
            joint,
            end,
            ".",
        ]
        .concat();
        defuse(shorten(&printable(&line), LONGEST_LINE).into_owned())
    }

    /// The headline, short enough for an API server's warning.
    pub fn warning(&self) -> String {
        shorten(&self.headline(), LONGEST_WARNING).into_owned()
    }

    /// The headline and the details.
    pub fn message(&self) -> String {
        let mut text = self.headline();
        append(&mut text, &self.details);
        defuse(text)
    }
}

impl Decision {
    /// Every finding at once, and the way out last.
    pub fn denial(&self) -> String {
        let mut text = String::with_capacity(2048);
        let (denials, warnings): (Vec<_>, Vec<_>) =
            self.findings.iter().partition(|finding| finding.denies());
        let mut shown: Vec<&Detail> = Vec::new();
        for finding in denials.iter().take(MOST_FINDINGS_IN_FULL) {
            if !text.is_empty() {
                text.push_str("\n\n");
            }
            text.push_str(&finding.headline());
            // Two rules often mind the same field, or the same upgrade.
            let new: Vec<_> = finding
                .details
                .iter()
                .filter(|detail| !shown.contains(detail))
                .collect();
            append(&mut text, new.iter().copied());
            shown.extend(new);
        }
        let rest: Vec<_> = denials
            .iter()
            .skip(MOST_FINDINGS_IN_FULL)
            .chain(&warnings)
            .collect();
        let mut also: Vec<_> = rest
            .iter()
            .take(MOST_WARNINGS)
            .map(|finding| Detail::new("Also", finding.headline()))
            .collect();
        also.extend(
            (rest.len() > MOST_WARNINGS)
                .then(|| Detail::new("Also", format!("and {} more", rest.len() - MOST_WARNINGS))),
        );
        append(&mut text, also.iter().chain(&self.way_out));
        defuse(text)
    }

    /// One line for each finding that only warns, or for an object that could not be read.
    pub fn warnings(&self) -> Vec<String> {
        let unreadable = self.unreadable.iter().map(|cause| {
            shorten(
                &defuse(format!("upgrade-guard: {}.", printable(cause))),
                LONGEST_WARNING,
            )
            .into_owned()
        });
        self.findings
            .iter()
            .filter(|finding| !finding.denies())
            .map(Finding::warning)
            .chain(unreadable)
            .take(MOST_WARNINGS)
            .collect()
    }
}

/// Adds one aligned line for each detail, each after a line break.
pub fn append<'a>(text: &mut String, details: impl IntoIterator<Item = &'a Detail>) {
    let mut previous = "";
    for detail in details {
        let label = if detail.label == previous {
            ""
        } else {
            detail.label
        };
        text.push_str("\n  ");
        text.push_str(label);
        text.extend(std::iter::repeat_n(
            ' ',
            LABEL_WIDTH.saturating_sub(label.len()).max(1),
        ));
        text.push_str(&shorten(&printable(&detail.text), LONGEST_LINE));
        previous = detail.label;
    }
}
