//! Findings and plans as a comment on a pull request.

use super::Judged;
use super::plan::{self, PlanLength};
use crate::engine::model::text::{count, printable, shorten};
use crate::engine::plan::PlanLine;

/// GitHub refuses a comment of more than 65,536 characters.
const LONGEST_COMMENT: usize = 60_000;
const LONGEST_CELL: usize = 400;

/// `summary` is the run's, as plain text. `length` is `None` where no plan was worked out.
pub fn markdown(results: &[Judged], summary: &str, length: Option<PlanLength>) -> String {
    let total = length.map(|_| format!(": this {}", plan::total(results)));
    let mut text = format!("### upgrade-guard{}\n\n", total.unwrap_or_default());
    let length = length.unwrap_or(PlanLength::Brief);
    summary
        .lines()
        .for_each(|line| text += &format!("{}\n\n", escaped(line)));
    let mut shown: Vec<_> = results
        .iter()
        .filter(|it| it.plan.is_some() || !it.findings.is_empty())
        .collect();
    shown.sort_by_key(|it| std::cmp::Reverse((it.verdict(), !it.entries().is_empty())));
    for (at, judged) in shown.iter().enumerate() {
        let section = section(judged, length);
        if text.len() + section.len() > length.most(LONGEST_COMMENT) {
            text += &format!(
                "This leaves out {}, which `--full-plan` lists.\n",
                count(shown.len() - at, "object")
            );
            break;
        }
        text += &section;
    }
    text
}

fn section(judged: &Judged, length: PlanLength) -> String {
    let mut text = format!(
        "#### {}: {}\n\n",
        escaped(&judged.object.to_string()),
        judged.verdict().as_str()
    );
    for finding in &judged.findings {
        // No line of a message starts with a backtick of the user's, so none can end the block.
        text += &format!("```text\n{}\n```\n\n", finding.message());
    }
    let Some(entries) = &judged.plan else {
        return text;
    };
    text += &format!("{}\n\n", escaped(&plan::headline(judged, entries)));
    let sorted = plan::by_cause(entries).concat();
    let (rows, others) = sorted.split_at(sorted.len().min(length.most(20)));
    if !rows.is_empty() {
        text += "| Effect | Machines | Object | Cause |\n|---|--:|---|---|\n";
        text.extend(rows.iter().map(|entry| row(entry, length)));
        text.extend(plan::rest(others).map(|rest| format!("| | | {rest} | |\n")));
        text += "\n";
    }
    text
}

fn row(entry: &PlanLine, length: PlanLength) -> String {
    let doubt = entry
        .uncertain_because
        .iter()
        .map(|it| format!("not sure, as {it}"));
    let causes: Vec<_> = plan::causes(entry, length)
        .into_iter()
        .chain(doubt)
        .map(|it| escaped(&it))
        .collect();
    let (verb, object) = (plan::verb(entry.effect), escaped(&entry.object.to_string()));
    format!(
        "| {verb} | {} | {object} | {} |\n",
        entry.machines,
        causes.join("<br>")
    )
}

/// `text` as it is, with nothing in it that formats, links or mentions somebody.
fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for c in shorten(&printable(text), LONGEST_CELL)
        .replace("://", ":\u{2060}//")
        .chars()
    {
        match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' => {
                safe.extend(['\\', c])
            }
            '@' | '#' => safe.extend([c, '\u{2060}']),
            c => safe.push(c),
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_cannot_format_link_or_mention() {
        let escaped = super::escaped("a|b\n<img> [x](http://y) @team");
        assert_eq!(
            escaped,
            "a\\|b\\\\n\\<img\\> \\[x\\](http:\u{2060}//y) @\u{2060}team"
        );
    }
}
