//! The status for a person: a summary, then a tree with columns, the worst first.

use std::collections::BTreeMap;
use std::iter::once;

use jiff::{SignedDuration, Timestamp};

use super::report::{FleetStatus, HoldRow, StageRow, StatusRow};
use crate::cli::table::table;
use crate::cli::terminal::{Palette, Tone};
use crate::engine::model::text::{count, duration, list, printable};
use crate::engine::rollout::Activity;

const HEADINGS: [&str; 9] = [
    "NAME", "ACTIVITY", "VERSION", "PROGRESS", "SPENT", "LEFT", "REPLICAS", "CLASS", "AGE",
];
const NARROW_COLUMNS: usize = 6;
const BAR_WIDTH: usize = 10;
const MOST_MACHINES: usize = 3;
const MOST_QUEUED: usize = 20;
/// With the summary and the headings, this many rows fit on a screen of 24 lines.
const MOST_UNFOLDED_ROWS: usize = 16;

pub struct Layout {
    pub shows_all: bool,
    pub is_wide: bool,
    pub palette: Palette,
    pub now: Timestamp,
}

struct TreeLine<'a> {
    row: &'a StatusRow,
    name: String,
    /// What stands before the remarks under it.
    trunk: &'static str,
}

impl Layout {
    /// `when_empty` takes the place of the summary and the tree if there is nothing to show.
    pub fn draw(&self, status: &FleetStatus, when_empty: &str) -> String {
        let mut text = match status.roots().next() {
            None => when_empty.to_owned(),
            Some(_) => summary(status) + &self.tree(status),
        };
        if !status.holds.is_empty() {
            text.push('\n');
            text.extend(status.holds.iter().map(|hold| self.hold(hold)));
        }
        if !status.stages.is_empty() {
            text.push('\n');
            text.extend(status.stages.iter().map(|stage| self.stage(stage, status)));
        }
        for (at, outlook) in status.pace.iter().enumerate() {
            let title = self.palette.paint(Tone::Caution, "Pace");
            let lines: Vec<_> = outlook.lines.iter().map(|line| printable(line)).collect();
            let (gap, policy) = (if at == 0 { "\n" } else { "" }, printable(&outlook.policy));
            text += &format!(
                "{gap}{title} of GuardPolicy {policy}: {}\n",
                lines.join("\n  ")
            );
        }
        text
    }

    fn tree(&self, status: &FleetStatus) -> String {
        let rows: usize = status.roots().map(|row| 1 + row.members.len()).sum();
        let folds = !self.shows_all && rows > MOST_UNFOLDED_ROWS;
        let is_shown = |row: &&StatusRow| !folds || row.needs_attention();
        let mut roots: Vec<_> = status.roots().filter(is_shown).collect();
        roots.sort_by_cached_key(|row| (row.standing(), !row.needs_attention()));

        // One commit can queue hundreds of clusters, mostly for the same reason.
        let mut queued = 0;
        roots.retain(|row| {
            queued += usize::from(folds && row.is_only_queued());
            !row.is_only_queued() || queued <= MOST_QUEUED
        });

        let (mut lines, mut folded_members) = (Vec::new(), 0);
        for root in roots {
            let members: Vec<_> = root.members.iter().filter(is_shown).collect();
            folded_members += root.members.len() - members.len();
            lines.push(TreeLine {
                row: root,
                name: root.object.to_string(),
                trunk: if members.is_empty() { "   " } else { "│  " },
            });
            for (index, row) in members.iter().enumerate() {
                let (branch, trunk) = match index + 1 == members.len() {
                    true => ("└─", "     "),
                    false => ("├─", "│    "),
                };
                let name = format!("{branch} {} {}", row.object.kind, row.object.name);
                lines.push(TreeLine { row, name, trunk });
            }
        }

        let folded = |rows: &[StatusRow]| rows.iter().filter(|row| !is_shown(row)).count();
        let folded = [
            (queued.saturating_sub(MOST_QUEUED), "more queued cluster"),
            (folded(&status.clusters), "settled cluster"),
            (
                folded(&status.without_cluster) + folded_members,
                "other settled object",
            ),
        ];
        let folded = folded.into_iter().filter(|(number, _)| *number > 0);
        let footer = match list(folded.map(|(number, noun)| count(number, noun)), 3).as_str() {
            "" => String::new(),
            folded => format!("Not shown: {folded}. --all lists them.\n"),
        };
        match lines.as_slice() {
            [] => footer,
            _ => format!("\n{}{footer}", self.columns(&lines)),
        }
    }

    fn columns(&self, lines: &[TreeLine]) -> String {
        let columns = if self.is_wide {
            HEADINGS.len()
        } else {
            NARROW_COLUMNS
        };
        let cells = lines
            .iter()
            .map(|line| line.cells().into_iter().take(columns));
        let table = table(HEADINGS.into_iter().take(columns), cells);
        let mut printed = table.split_inclusive('\n');
        let mut text = printed.next().unwrap_or_default().to_owned();
        for (printed, line) in printed.zip(lines) {
            // Colour comes last, since it takes no room.
            let (activity, tone) = activity_of(line.row);
            let painted = self.palette.paint(tone, activity);
            text += &printed.replacen(&format!("  {activity}"), &format!("  {painted}"), 1);
            for remark in remarks(line.row, self.now) {
                text.extend([line.trunk, &printable(&remark), "\n"]);
            }
        }
        text
    }

    /// `Stage production, 1d after staging: 2 upgrading, 4 queued.`
    fn stage(&self, stage: &StageRow, status: &FleetStatus) -> String {
        let order = match (&stage.after, stage.soak_seconds.filter(|soak| *soak > 0)) {
            (Some(earlier), Some(soak)) => format!(", {} after {earlier}", seconds_text(soak)),
            (Some(earlier), None) => format!(", after {earlier}"),
            (None, _) => String::new(),
        };
        let rows = status
            .roots()
            .filter(|row| row.stage.as_ref() == Some(&stage.policy));
        let tally = Some(tally(rows)).filter(|tally| !tally.is_empty());
        let words = format!(
            "{}{order}: {}.",
            stage.policy,
            tally.as_deref().unwrap_or("no clusters")
        );
        format!(
            "{} {}\n",
            self.palette.paint(Tone::Caution, "Stage"),
            printable(&words)
        )
    }

    fn hold(&self, hold: &HoldRow) -> String {
        let HoldRow {
            on, holder, reason, ..
        } = hold;
        let left = seconds_text(hold.seconds_left);
        let words = format!("on {on}, by {holder}, for another {left}: {reason}");
        let title = self.palette.paint(Tone::Caution, "Hold");
        format!("{title} {}\n", printable(&words))
    }
}

/// `1 stalled, 3 upgrading, 203 settled`
fn tally<'a>(rows: impl Iterator<Item = &'a StatusRow>) -> String {
    let mut tally = BTreeMap::<_, usize>::new();
    rows.for_each(|row| *tally.entry(row.standing()).or_default() += 1);
    let parts = tally
        .iter()
        .map(|((_, state), number)| format!("{number} {state}"));
    parts.collect::<Vec<_>>().join(", ")
}

fn summary(status: &FleetStatus) -> String {
    let sentence = |rows: &[StatusRow], subject: String| {
        (!rows.is_empty()).then(|| format!("{subject}: {}.\n", tally(rows.iter())))
    };
    let (clusters, others) = (&status.clusters, &status.without_cluster);
    let without_cluster = count(others.len(), "object") + " with no cluster";
    let sentences = once(sentence(clusters, count(clusters.len(), "cluster")));
    sentences
        .chain([sentence(others, without_cluster)])
        .flatten()
        .collect()
}

pub(super) const QUEUED: (u8, &str) = (4, "queued");

/// The lowest comes first.
pub(super) fn urgency(activity: Activity) -> u8 {
    match activity {
        Activity::Stalled => 0,
        Activity::Upgrading => 1,
        Activity::Waiting => 2,
        Activity::Rolling => 3,
        Activity::Provisioning => 5,
        Activity::Scaling => 6,
        Activity::Settled => 7,
    }
}

fn activity_of(row: &StatusRow) -> (&'static str, Tone) {
    let tone = match row.activity {
        _ if row.is_only_queued() => return (QUEUED.1, Tone::Caution),
        Activity::Stalled => Tone::Bad,
        Activity::Waiting => Tone::Caution,
        Activity::Settled => Tone::Good,
        _ => Tone::Busy,
    };
    (row.activity.as_str(), tone)
}

impl TreeLine<'_> {
    fn cells(&self) -> [String; HEADINGS.len()] {
        let row = self.row;
        let time = |seconds: Option<i64>| seconds.map(seconds_text).unwrap_or_default();
        let replicas = [row.current_replicas, row.replicas].into_iter().flatten();
        [
            self.name.clone(),
            activity_of(row).0.to_owned(),
            row.versions(),
            row.done.zip(row.total).map(bar).unwrap_or_default(),
            time(row.seconds_spent),
            time(row.seconds_left),
            replicas
                .map(|count| count.to_string())
                .collect::<Vec<_>>()
                .join("/"),
            row.class.clone().unwrap_or_default(),
            time(row.seconds_old),
        ]
    }
}

fn remarks(row: &StatusRow, now: Timestamp) -> impl Iterator<Item = String> {
    let queued = row.queued.iter().map(move |queued| {
        let (asks, age) = (&queued.asks, duration(now.duration_since(queued.since)));
        format!("has asked for {asks} for {age}, but {}", queued.waits_for)
    });
    let machines = row.stuck_machines.iter().take(MOST_MACHINES);
    let machines = machines.map(|machine| format!("Machine {}: {}", machine.name, machine.reason));
    let unnamed = row.stuck_machines.len().saturating_sub(MOST_MACHINES);
    let rest = (unnamed > 0).then(|| format!("and {unnamed} more: -o json names them all"));
    queued
        .chain(row.reasons.iter().cloned())
        .chain(machines)
        .chain(rest)
}

fn bar((done, total): (u32, u32)) -> String {
    let filled = (BAR_WIDTH * done.min(total) as usize)
        .checked_div(total as usize)
        .unwrap_or(0);
    let (filled, empty) = ("█".repeat(filled), "░".repeat(BAR_WIDTH - filled));
    format!("{filled}{empty} {done}/{total}")
}

pub fn seconds_text(seconds: i64) -> String {
    duration(SignedDuration::from_secs(seconds))
}
