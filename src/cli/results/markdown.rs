//! Findings and plans as a comment on a pull request.
//!
//! A line of totals comes first, then the deletions, which are never folded. Equal findings and
//! equal plans are shown once.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::plan::{self, PlanLength};
use super::{Judged, denial};
use crate::engine::findings::Finding;
use crate::engine::model::DenialSort;
use crate::engine::model::text::{count, printable, shorten};
use crate::engine::plan::{Effect, MachineCount, PlanLine};

/// GitHub refuses a comment of more than 65,536 characters.
const LONGEST_COMMENT: usize = 60_000;
const LONGEST_LINE: usize = 400;
/// A table with more rows is folded.
const MOST_OPEN_ROWS: usize = 8;

/// `total` is `None` where no plan was worked out. `summary` is the run's, as plain text.
pub fn markdown(
    results: &[Judged],
    total: Option<&str>,
    summary: &str,
    length: PlanLength,
) -> String {
    let tally = |sort| {
        results
            .iter()
            .filter(|judged| judged.denial() == Some(sort))
            .count()
    };
    let findings = || results.iter().flat_map(|judged| &judged.findings);
    let warnings = findings().filter(|finding| !finding.denies()).count();
    let mut totals = Vec::from_iter(total.map(|total| format!("this {}", escaped(total, length))));
    for (sort, words) in [
        (DenialSort::MustChange, "must change"),
        (DenialSort::WillWait, "will wait"),
    ] {
        totals.extend((tally(sort) > 0).then(|| format!("{} {words}", count(tally(sort), "edit"))));
    }
    totals.extend((warnings > 0).then(|| count(warnings, "warning")));
    let colon = if totals.is_empty() { "" } else { ": " };
    let mut text = format!("### upgrade-guard{colon}{}\n\n", totals.join("; "));

    let lines = results.iter().flat_map(Judged::entries);
    let (deleted, others): (Vec<_>, Vec<_>) = lines.partition(|line| line.effect == Effect::Delete);
    let mut parts = vec![deletions(&deleted, length)];
    let of = |sort| findings().filter(move |finding| denial(finding) == sort);
    parts.extend(section(
        "Must change",
        of(Some(DenialSort::MustChange)),
        length,
    ));
    parts.push(table(&others, length));
    parts.extend(section("Will wait", of(Some(DenialSort::WillWait)), length));
    parts.extend(section("Warnings", of(None), length));

    let end: String = summary
        .lines()
        .map(|line| escaped(line, length) + "\n\n")
        .collect();
    let mut is_cut = false;
    for part in parts {
        match text.len() + part.len() + end.len() <= length.most(LONGEST_COMMENT) {
            true => text += &part,
            false => is_cut = true,
        }
    }
    if is_cut {
        text += "A comment has no room for the rest, which `--full-plan` lists.\n\n";
    }
    text + &end
}

fn deletions(lines: &[&PlanLine], length: PlanLength) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let (shown, others) = length.split(lines, 20);
    let items = shown
        .iter()
        .map(|line| plan::machines_of(line))
        .chain(plan::rest(others));
    let items: String = items
        .map(|item| format!("> - {}\n", escaped(&item, length)))
        .collect();
    format!(
        "> [!CAUTION]\n> **This deletes {}.**\n>\n{items}\n",
        plan::machines(lines)
    )
}

/// A heading, and a folded block for each rule's findings.
fn section<'f>(
    heading: &str,
    findings: impl Iterator<Item = &'f Finding>,
    length: PlanLength,
) -> Vec<String> {
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for finding in findings {
        alike.entry(finding.rule.id).or_default().push(finding);
    }
    let mut sets: Vec<_> = alike.into_values().collect();
    sets.sort_by_key(|set| Reverse(set.len()));
    let mut parts: Vec<_> = sets.iter().map(|set| folded(set, length)).collect();
    if let Some(first) = parts.first_mut() {
        first.insert_str(0, &format!("#### {heading}\n\n"));
    }
    parts
}

fn folded(findings: &[&Finding], length: PlanLength) -> String {
    let more = match findings.len() - 1 {
        0 => String::new(),
        more => format!(" <b>And {more} more like it.</b>"),
    };
    let (in_full, others) = length.split(findings, 1);
    let (in_short, unlisted) = length.split(others, 20);
    let messages = in_full.iter().map(|finding| finding.message() + "\n");
    let headlines = in_short
        .iter()
        .map(|finding| shorten(&finding.headline(), LONGEST_LINE).into_owned());
    let unlisted = (!unlisted.is_empty())
        .then(|| format!("and {} more (--full-plan lists them)", unlisted.len()));
    let body: Vec<_> = messages.chain(headlines).chain(unlisted).collect();
    // No line of a message starts with a backtick of the user's, so none can end the block.
    format!(
        "<details><summary>{}{more}</summary>\n\n```text\n{}\n```\n\n</details>\n\n",
        escaped_in_html(&findings[0].headline()),
        body.join("\n").trim_end()
    )
}

/// One row for each effect and cause.
fn table(lines: &[&PlanLine], length: PlanLength) -> String {
    let groups = plan::by_cause(lines.iter().copied());
    let (shown, others) = length.split(&groups, 30);
    let mut rows: String = shown.iter().map(|group| row(group, length)).collect();
    rows.extend(plan::rest(&others.concat()).map(|rest| format!("| | | {rest} | |\n")));
    let table = format!("| Effect | Machines | Object | Cause |\n|---|--:|---|---|\n{rows}\n");
    match groups.len() {
        0 => String::new(),
        1..=MOST_OPEN_ROWS => format!("#### Plan\n\n{table}"),
        causes => format!(
            "#### Plan\n\n<details><summary>{}, by {causes} different causes</summary>\n\n{table}</details>\n\n",
            plan::machines(lines)
        ),
    }
}

fn row(group: &[&PlanLine], length: PlanLength) -> String {
    let cell = |texts: Vec<String>| {
        let texts: Vec<_> = texts.iter().map(|text| escaped(text, length)).collect();
        texts.join("<br>")
    };
    let (named, unnamed) = length.split(group, 3);
    let objects = named.iter().map(|line| line.object.to_string());
    let mut causes = plan::causes(group[0], length);
    causes.extend(
        group[0]
            .uncertain_because
            .iter()
            .map(|reason| format!("not sure, as {reason}")),
    );
    let machines = match plan::machines(group) {
        MachineCount {
            least,
            most: Some(most),
            ..
        } if least == most => least.to_string(),
        count => count.to_string(),
    };
    format!(
        "| {} | {machines} | {} | {} |\n",
        plan::verb(group[0].effect),
        cell(objects.chain(plan::rest(unnamed)).collect()),
        cell(causes)
    )
}

/// `text` as it is, with nothing in it that formats, links or mentions somebody.
fn escaped(text: &str, length: PlanLength) -> String {
    let mut safe = String::new();
    for character in unlinked(&shorten(&printable(text), length.most(LONGEST_LINE))).chars() {
        safe.extend("\\`*_[]<>|~&$".contains(character).then_some('\\'));
        safe.push(character);
    }
    safe
}

fn escaped_in_html(text: &str) -> String {
    let text = unlinked(&shorten(text, LONGEST_LINE));
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

/// A word joiner, which nobody sees, keeps a code host from making a link or a mention.
fn unlinked(text: &str) -> String {
    text.replace("://", ":\u{2060}//")
        .replace('@', "@\u{2060}")
        .replace('#', "#\u{2060}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_cannot_format_link_or_mention() {
        let escaped = super::escaped("a|b\n<img> [x](http://y) @team", super::PlanLength::Full);
        assert_eq!(
            escaped,
            "a\\|b\\\\n\\<img\\> \\[x\\](http:\u{2060}//y) @\u{2060}team"
        );
        assert_eq!(
            super::escaped_in_html("</summary>&@a"),
            "&lt;/summary&gt;&amp;@\u{2060}a"
        );
    }
}
