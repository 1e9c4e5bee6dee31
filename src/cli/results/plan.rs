//! What `check`'s edits do to machines, for a person and as JSON.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Judged, Subject};
use crate::cli::terminal::{Palette, Tone};
use crate::engine::model::text::{list, printable, shorten};
use crate::engine::plan::{Effect, MachineCount, PlanLine, PlanTotal};

const LONGEST_LINE: usize = 400;

/// How much of a long plan is shown.
#[derive(Clone, Copy)]
pub enum PlanLength {
    Brief,
    Full,
}

impl PlanLength {
    /// How many of a list are shown, where a brief plan shows `brief`.
    pub(super) fn most(self, brief: usize) -> usize {
        match self {
            Self::Brief => brief,
            Self::Full => usize::MAX,
        }
    }

    /// Those of `list` that are shown, and the others.
    pub(super) fn split<T>(self, list: &[T], brief: usize) -> (&[T], &[T]) {
        list.split_at(list.len().min(self.most(brief)))
    }
}

/// Each edit's plan, then the `total` if there is one.
pub fn plans(
    results: &[Judged],
    total: Option<&str>,
    length: PlanLength,
    palette: Palette,
) -> String {
    let mut text = String::new();
    let label = palette.paint(Tone::Strong, "plan:");
    for (judged, entries) in results
        .iter()
        .filter_map(|judged| Some((judged, judged.plan.as_ref()?)))
    {
        let headline = headline(judged, entries);
        let lines = lines(entries, length).into_iter().map(|(label, line)| {
            format!(
                "  {label:<13}{}\n",
                shorten(&printable(&line), length.most(LONGEST_LINE))
            )
        });
        text += &format!(
            "{label} {}\n{}\n",
            printable(&headline),
            lines.collect::<String>()
        );
    }
    text.extend(total.map(|total| format!("{label} In all, this {total}.\n\n")));
    text
}

fn headline(judged: &Judged, entries: &[PlanLine]) -> String {
    let (object, total) = (&judged.object, PlanTotal::of_entries(entries));
    match &judged.listed_under {
        None => format!("The change to {object} {total}."),
        Some(other) if total.is_empty() => {
            format!("The change to {object} takes machines that are listed under {other}.")
        }
        Some(other) => {
            format!(
                "The change to {object} {total}, and takes others that are listed under {other}."
            )
        }
    }
}

pub fn total(results: &[Judged]) -> PlanTotal {
    PlanTotal::of_entries(results.iter().flat_map(Judged::entries))
}

/// The entries that share their effect and its causes, the heaviest first.
pub(super) fn by_cause<'l>(
    entries: impl IntoIterator<Item = &'l PlanLine>,
) -> Vec<Vec<&'l PlanLine>> {
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for entry in entries {
        alike
            .entry((&entry.causes, &entry.uncertain_because, entry.effect))
            .or_default()
            .push(entry);
    }
    let mut groups: Vec<_> = alike.into_values().collect();
    groups.sort_by_cached_key(|group| Reverse((group[0].effect, machines(group))));
    groups
}

/// Words for the entries that a brief plan leaves out.
pub(super) fn rest(entries: &[&PlanLine]) -> Option<String> {
    let machines = Some(machines(entries)).filter(|count| count.least > 0);
    let machines = machines.map(|count| format!(", with {count}"));
    let (number, machines) = (entries.len(), machines.unwrap_or_default());
    (number > 0).then(|| format!("and {number} more{machines} (--full-plan lists them)"))
}

pub(super) fn machines(entries: &[&PlanLine]) -> MachineCount {
    entries.iter().map(|entry| entry.machines).sum()
}

/// Reads as `4 machines of MachineDeployment fleet/web`.
pub(super) fn machines_of(entry: &PlanLine) -> String {
    match (entry.machines.least, entry.machines.most) {
        (_, Some(0)) => entry.object.to_string(),
        (_, None) if entry.machines != MachineCount::UNKNOWN => {
            format!("all nodes of {}", entry.object)
        }
        _ => format!("{} of {}", entry.machines, entry.object),
    }
}

/// What the edits delete, as a line for the top of a summary.
pub fn deletions(results: &[Judged]) -> Option<String> {
    let entries = results.iter().flat_map(Judged::entries);
    let deleted: Vec<_> = entries
        .filter(|entry| entry.effect == Effect::Delete)
        .collect();
    let objects = list(deleted.iter().map(|entry| &entry.object), 5);
    (!deleted.is_empty()).then(|| {
        printable(&format!("This deletes {}: {objects}.", machines(&deleted))).into_owned()
    })
}

pub(super) fn verb(effect: Effect) -> &'static str {
    match effect {
        Effect::MayReplace => "May replace",
        Effect::Update => "Updates",
        Effect::Replace => "Replaces",
        Effect::Delete => "Deletes",
        Effect::Break => "Stops",
    }
}

/// Each line with its label, which is empty where it repeats.
fn lines(entries: &[PlanLine], length: PlanLength) -> Vec<(&'static str, String)> {
    let groups = by_cause(entries);
    let (shown, others) = length.split(&groups, 5);
    let mut lines = Vec::new();
    let mut add = |label, texts: Vec<String>| {
        lines.extend([label].into_iter().chain(std::iter::repeat("")).zip(texts));
    };
    for group in shown {
        let (named, unnamed) = length.split(group, 5);
        add(
            verb(group[0].effect),
            named
                .iter()
                .map(|entry| machines_of(entry))
                .chain(rest(unnamed))
                .collect(),
        );
        add("Cause", causes(group[0], length));
        add(
            "Not sure, as",
            group[0].uncertain_because.iter().cloned().collect(),
        );
    }
    add("Other causes", rest(&others.concat()).into_iter().collect());
    lines
}

pub(super) fn causes(entry: &PlanLine, length: PlanLength) -> Vec<String> {
    let (shown, others) = length.split(&entry.causes, 4);
    let others = (!others.is_empty()).then(|| format!("and {} more", others.len()));
    shown.iter().cloned().chain(others).collect()
}

/// Adds `impact` to each of the results in `json`.
pub fn add_impact(results: &[Judged], json: &mut Value) {
    let entry = |entry: &PlanLine| {
        let object = Subject::new(&entry.api_version, &entry.object);
        let mut json = json!({"object": object, "effect": entry.effect, "machines": entry.machines.least, "causes": entry.causes});
        if entry.machines.most != Some(entry.machines.least) {
            json["maxMachines"] = entry.machines.most.into();
        }
        if let Some(cluster) = &entry.cluster {
            json["cluster"] = json!({"kind": cluster.kind.kind, "namespace": cluster.namespace, "name": cluster.name});
        }
        if let Some(reason) = &entry.uncertain_because {
            json["reason"] = reason.as_str().into();
        }
        json
    };
    for (at, judged) in results.iter().enumerate() {
        json["results"][at]["impact"] = judged.entries().iter().map(entry).collect();
    }
}
