//! What `check` says about the run as a whole.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::rehearsal::{Rehearsal, Tally};
use crate::cli::edits::Remainder;
use crate::cli::results::Judged;
use crate::engine::decide::Verdict;
use crate::engine::model::DenialSort;
use crate::engine::model::text::{count, list, printable};
use crate::files::UnreadFile;

const MOST_OMISSIONS: usize = 10;
const FROM_GIT: &str = "Planned from Git alone: upgrades under way, holds and the health of machines \
    were not judged. For those, add --state or --context.";

pub struct RunSummary<'a> {
    pub results: &'a [Judged],
    pub rehearsal: &'a Rehearsal,
    pub rest: &'a Remainder,
}

impl RunSummary<'_> {
    /// The skipped files that hold guarded kinds: templates, patches and encrypted files.
    pub fn unrendered(&self) -> impl Iterator<Item = &UnreadFile> {
        let profiles = self.rehearsal.loaded.policy.profiles();
        let skipped = self.rest.skipped_files.iter();
        skipped.filter(|file| file.is_guarded(profiles))
    }

    pub fn unguarded_kinds(&self) -> String {
        let kinds = self.rest.unguarded.iter().map(|kind| printable(kind));
        list(kinds.collect::<BTreeSet<_>>(), 5)
    }

    pub fn text(&self, lists_skipped: bool) -> String {
        let Remainder {
            unguarded,
            skipped_files,
            errors,
            ..
        } = self.rest;
        let mut text = String::new();
        for file in skipped_files.iter().filter(|_| lists_skipped) {
            text += &format!("skipped {}\n", printable(&file.error().to_string()));
        }
        let tally = |verdict| {
            self.results
                .iter()
                .filter(|judged| judged.verdict() == verdict)
                .count()
        };
        let [denied, warned, allowed] = [Verdict::Deny, Verdict::Warn, Verdict::Allow].map(tally);
        let Tally {
            created, deleted, ..
        } = self.rehearsal.tally;
        let judged = count(self.results.len(), "object");
        let of_those = match (created, deleted) {
            (0, 0) => String::new(),
            (_, 0) => format!(" ({created} new)"),
            (0, _) => format!(" ({deleted} deleted)"),
            _ => format!(" ({created} new, {deleted} deleted)"),
        };
        let waits = |judged: &&Judged| judged.denial() == Some(DenialSort::WillWait);
        let waiting = match self.results.iter().filter(waits).count() {
            waiting @ 1.. if self.rest.unchanged.is_some() => format!(" ({waiting} will wait)"),
            _ => String::new(),
        };
        text += &format!(
            "{judged} judged{of_those}: {denied} denied{waiting}, {warned} with warnings, {allowed} allowed."
        );
        if let Some(unchanged) = self.rest.unchanged {
            text += &format!(" {unchanged} unchanged.");
        }
        if !unguarded.is_empty() {
            let (number, kinds) = (unguarded.len(), self.unguarded_kinds());
            text += &format!(" {number} skipped as not guarded: {kinds}.");
        }
        if !skipped_files.is_empty() {
            let files = count(skipped_files.len(), "file");
            let guarded = match self.unrendered().count() {
                0 => String::new(),
                number => format!(", {number} of them with guarded kinds that were not judged"),
            };
            let hint = if lists_skipped {
                ""
            } else {
                " --list-skipped says why."
            };
            text += &format!("\n{files} skipped as not plain manifests{guarded}.{hint}");
        }
        if !errors.is_empty() {
            let number = errors.len();
            text += &format!("\n{number} more could not be judged: see the errors.");
        }
        if !self.gaps().is_empty() {
            text += "\nSome of what the rules read was missing: see the warnings.";
        }
        if self.rest.is_from_git {
            text += &format!("\n{FROM_GIT}");
        }
        text + "\n"
    }

    /// The errors and warnings, a line each, for a reader who does not see standard error.
    pub fn omissions(&self) -> String {
        let errors = self
            .rest
            .errors
            .iter()
            .map(|error| format!("Error: {error:#}"));
        let gaps = self.gaps().iter().map(|gap| format!("Warning: {gap}"));
        let unrendered = self
            .unrendered()
            .map(|file| format!("Not judged: {}", file.error()));
        let lines = errors.chain(gaps).chain(unrendered).take(MOST_OMISSIONS);
        lines
            .map(|line| format!("{}\n", printable(&line)))
            .collect()
    }

    /// Adds its keys to the results. All but `skipped` are left out where they would be empty.
    pub fn add_to(&self, json: &mut Value) {
        json["skipped"] = self.rest.unguarded.len().into();
        let skipped =
            |file: &UnreadFile| json!({"file": file.file, "cause": file.error().to_string()});
        let errors = self
            .rest
            .errors
            .iter()
            .map(|error| format!("{error:#}").into());
        let lists: [(_, Vec<Value>); 3] = [
            (
                "skippedFiles",
                self.rest.skipped_files.iter().map(skipped).collect(),
            ),
            ("errors", errors.collect()),
            (
                "warnings",
                self.gaps().iter().map(|gap| gap.as_str().into()).collect(),
            ),
        ];
        for (key, entries) in lists.into_iter().filter(|(_, entries)| !entries.is_empty()) {
            json[key] = entries.into();
        }
        if let Some(unchanged) = self.rest.unchanged {
            json["base"] = json!({"unchanged": unchanged, "isOnlyState": self.rest.is_from_git});
        }
        if let Some(saved) = &self.rehearsal.loaded.provenance {
            let age = self.rehearsal.now.duration_since(saved.taken_at).as_secs();
            json["state"] = json!({"takenAt": saved.taken_at, "takenFrom": saved.taken_from, "secondsOld": age});
        }
    }

    fn gaps(&self) -> &[String] {
        match self.results {
            [] if self.rest.unchanged.is_none() => &[],
            _ => &self.rehearsal.loaded.gaps,
        }
    }
}
