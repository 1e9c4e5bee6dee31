//! The report as a tree with columns.

use std::iter::once;

use jiff::SignedDuration;

use super::report::{HoldRow, Report, Row};
use crate::cli::terminal::{Palette, Tone};
use crate::engine::model::text::{duration, printable};
use crate::engine::rollout::Activity;

const HEADINGS: [&str; 6] = ["NAME", "ACTIVITY", "VERSION", "PROGRESS", "SPENT", "LEFT"];
const BAR_WIDTH: usize = 10;
const MOST_MACHINES: usize = 5;

struct Line {
    cells: [String; 6],
    tone: Tone,
    /// Whole lines that go under it.
    remarks: Vec<String>,
}

pub fn draw(report: &Report, namespace: Option<&str>, palette: Palette) -> String {
    let mut lines = Vec::new();
    for root in report.clusters.iter().chain(&report.without_cluster) {
        let trunk = if root.members.is_empty() {
            "   "
        } else {
            "│  "
        };
        lines.push(Line::of(root, root.object.to_string(), trunk));
        for (index, member) in root.members.iter().enumerate() {
            let is_last = index + 1 == root.members.len();
            let (branch, trunk) = if is_last {
                ("└─", "     ")
            } else {
                ("├─", "│    ")
            };
            let name = format!("{branch} {} {}", member.object.kind, member.object.name);
            lines.push(Line::of(member, name, trunk));
        }
    }
    let mut text = match (lines.as_slice(), namespace) {
        ([], Some(name)) => format!("No clusters or pools in namespace {name}. -A looks in all.\n"),
        ([], None) => "No clusters or pools.\n".to_owned(),
        _ => table(&lines, palette),
    };
    if !report.holds.is_empty() {
        text.push('\n');
        text.extend(report.holds.iter().map(|it| hold(it, palette)));
    }
    text
}

fn table(lines: &[Line], palette: Palette) -> String {
    let headings = Line {
        cells: HEADINGS.map(str::to_owned),
        tone: Tone::Plain,
        remarks: Vec::new(),
    };
    let all = || once(&headings).chain(lines);
    let width = |column: usize| all().map(|line| line.cells[column].chars().count()).max();
    let widths: [usize; 6] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let mut text = String::new();
    for line in all() {
        let cell = |(column, cell): (usize, &String)| {
            let tone = if column == 1 { line.tone } else { Tone::Plain };
            let padding = " ".repeat(widths[column] - cell.chars().count() + 2);
            palette.paint(tone, cell) + &padding
        };
        let row: String = line.cells.iter().enumerate().map(cell).collect();
        for row in once(&row).chain(&line.remarks) {
            text.extend([row.trim_end(), "\n"]);
        }
    }
    text
}

impl Line {
    fn of(row: &Row, name: String, trunk: &str) -> Self {
        let time = |seconds: Option<i64>| seconds.map(seconds_text).unwrap_or_default();
        let cells = [
            name,
            row.activity.to_string(),
            row.versions(),
            row.done.zip(row.total).map(bar).unwrap_or_default(),
            time(row.seconds_spent),
            time(row.seconds_left),
        ];
        let machines = row.stuck_machines.iter().take(MOST_MACHINES);
        let machines = machines.map(|it| format!("Machine {}: {}", it.name, it.reason));
        let unnamed = row.stuck_machines.len().saturating_sub(MOST_MACHINES);
        let rest = (unnamed > 0).then(|| format!("and {unnamed} more: -o json names them all"));
        let remarks = row.reasons.iter().cloned().chain(machines).chain(rest);
        Self {
            cells: cells.map(|cell| printable(&cell).into_owned()),
            tone: match row.activity {
                Activity::Stalled => Tone::Bad,
                Activity::Waiting => Tone::Caution,
                Activity::Settled => Tone::Good,
                _ => Tone::Busy,
            },
            remarks: remarks
                .map(|it| format!("{trunk}{}", printable(&it)))
                .collect(),
        }
    }
}

fn bar((done, total): (u32, u32)) -> String {
    let filled = (BAR_WIDTH * done.min(total) as usize)
        .checked_div(total as usize)
        .unwrap_or(0);
    let (filled, empty) = ("█".repeat(filled), "░".repeat(BAR_WIDTH - filled));
    format!("{filled}{empty} {done}/{total}")
}

fn hold(hold: &HoldRow, palette: Palette) -> String {
    let HoldRow {
        on, holder, reason, ..
    } = hold;
    let left = seconds_text(hold.seconds_left);
    let words = format!("on {on}, by {holder}, for another {left}: {reason}");
    format!(
        "{} {}\n",
        palette.paint(Tone::Caution, "Hold"),
        printable(&words)
    )
}

pub fn seconds_text(seconds: i64) -> String {
    duration(SignedDuration::from_secs(seconds))
}
