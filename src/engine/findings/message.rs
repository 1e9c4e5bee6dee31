//! The whole text of a finding or a denial. Everything that came from an object passes through
//! here, where it is made harmless and bounded.

use std::borrow::Cow;

use super::{Audience, Detail, Finding, Waiver, fields};
use crate::engine::model::Action;
use crate::engine::model::text::{defuse, printable, shorten};

const LABEL_WIDTH: usize = 13;
/// Room for a command that names an object with the longest legal name.
const LONGEST_LINE: usize = 900;
/// The API server drops a warning that spans lines, and cuts each to this length once a request's
/// add up to 4,096.
const LONGEST_WARNING: usize = 256;
pub const MOST_WARNINGS: usize = 12;
const MOST_FINDINGS_IN_FULL: usize = 8;

/// One line below a headline. Lines in a row that share a label show it once.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    label: &'static str,
    text: Cow<'static, str>,
}

impl Line {
    pub(super) fn new(label: &'static str, text: impl Into<Cow<'static, str>>) -> Self {
        let text = text.into();
        Self { label, text }
    }
}

impl Finding {
    /// The first line, which stands alone: GitOps tools show little more.
    pub fn headline(&self) -> String {
        ["[", self.rule.id, "] ", &self.sentence()].concat()
    }

    /// The headline without its rule.
    pub fn sentence(&self) -> String {
        let (start, joint, end): (_, _, &str) = match (self.action, self.waiver) {
            (Action::Deny, _) => ("", ", so ", &self.refusal),
            (_, None) => (self.allowed_as.unwrap_or_default(), "; ", &self.caution),
            (_, Some(Waiver::Override)) => ("Overridden: ", "; ", &self.caution),
            (_, Some(Waiver::WarnMode)) => {
                ("Enforce mode would refuse this: ", ", so ", &self.refusal)
            }
        };
        let joint = if end.is_empty() { "" } else { joint };
        let situation = self.situation.trim_end_matches('.');
        one_line(&[start, situation, joint, end, "."].concat(), LONGEST_LINE)
    }

    /// The lines below the headline, each after a line break.
    pub fn body(&self) -> String {
        let mut text = String::new();
        append(&mut text, &lines(&self.details, &self.audience));
        defuse(text)
    }

    pub fn message(&self) -> String {
        self.headline() + &self.body()
    }
}

/// Every finding at once, the denials in full, and the way out last.
pub fn denial(findings: &[Finding], way_out: &[Detail]) -> String {
    let mut text = String::with_capacity(2048);
    let (denials, warnings): (Vec<_>, Vec<_>) =
        findings.iter().partition(|finding| finding.denies());
    let mut shown = Vec::new();
    for finding in denials.iter().take(MOST_FINDINGS_IN_FULL) {
        if !text.is_empty() {
            text.push_str("\n\n");
        }
        text.push_str(&finding.headline());
        // Two rules often name the same field, or the same upgrade.
        let mut new = lines(&finding.details, &finding.audience);
        new.retain(|line| !shown.contains(line));
        append(&mut text, &new);
        shown.extend(new);
    }
    let rest = denials.iter().skip(MOST_FINDINGS_IN_FULL).chain(&warnings);
    let also = Detail::some_of(
        "Also",
        rest.map(|finding| finding.headline()),
        MOST_WARNINGS,
    );
    append(
        &mut text,
        &lines(also.iter().chain(way_out), &Audience::default()),
    );
    defuse(text)
}

/// `text` as an API server's warning.
pub fn warning(text: &str) -> String {
    one_line(text, LONGEST_WARNING)
}

pub fn one_line(text: &str, limit: usize) -> String {
    defuse(shorten(&printable(text), limit).into_owned())
}

fn lines<'d>(details: impl IntoIterator<Item = &'d Detail>, audience: &Audience) -> Vec<Line> {
    let mut lines = Vec::new();
    for detail in details {
        match detail {
            Detail::Said(line) => lines.push(line.clone()),
            Detail::Changed(field) => fields::word(field, &mut lines),
            Detail::Progress(progress) => lines.push(Line::new("Progress", progress.to_string())),
            Detail::Remedy(remedy) => remedy.word(audience, &mut lines),
        }
    }
    lines
}

fn append(text: &mut String, lines: &[Line]) {
    let mut previous = "";
    for line in lines {
        let label = if line.label == previous {
            ""
        } else {
            line.label
        };
        text.push_str("\n  ");
        text.push_str(label);
        let padding = LABEL_WIDTH.saturating_sub(label.len()).max(1);
        text.extend(std::iter::repeat_n(' ', padding));
        text.push_str(&shorten(&printable(&line.text), LONGEST_LINE));
        previous = line.label;
    }
}
