//! `check`: the webhook's verdict on manifests, before they are applied.

mod places;
mod user;

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::Timestamp;

use super::Outcome;
use super::edits::{EditArgs, Edits, Manifest, Stored};
use super::results::{self, Judged, Subject};
use super::source::Loaded;
use super::terminal::{self, Palette};
use crate::engine::change::{Change, Write};
use crate::engine::decide::{Decision, Verdict, decide};
use crate::engine::facts::Facts;
use crate::engine::findings::Finding;
use crate::engine::model::User;
use crate::engine::model::text::{count, list, printable};
use crate::engine::policy::Mode;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    edits: EditArgs,
    #[command(flatten)]
    user: user::UserArgs,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Exit 1 on a warning too
    #[arg(long)]
    warnings_as_errors: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

pub async fn run(args: Args) -> Result<Outcome> {
    let Edits {
        manifests,
        skipped,
        source,
        loaded,
        stored,
    } = args.edits.read().await?;
    let mut rehearsal = Rehearsal {
        user: args.user.resolve(source.cluster()).await,
        now: args.edits.source.now(),
        loaded,
        stored,
        created: 0,
        unreadable: 0,
    };
    let results = manifests.iter().map(|manifest| rehearsal.apply(manifest));
    let results = results.collect::<Result<Vec<_>>>()?;

    let summary = summary(&results, rehearsal.created, &skipped);
    match args.output {
        Format::Text => terminal::print(&(results::text(&results, Palette::detect()) + &summary))?,
        Format::Github => terminal::print(&(results::github(&results) + &summary))?,
        Format::Sarif => terminal::print_json(&results::sarif(&results))?,
        Format::Json => {
            let mut json = results::json(&results);
            json["skipped"] = skipped.len().into();
            terminal::print_json(&json)?;
        }
    }
    let warned = rehearsal.unreadable > 0 || results.iter().any(|it| !it.findings.is_empty());
    if args.warnings_as_errors && warned {
        return Ok(Outcome::Refused);
    }
    Ok(results::outcome(&results))
}

/// The fleet, as the manifests so far would have left it.
struct Rehearsal {
    user: User,
    now: Timestamp,
    loaded: Loaded,
    stored: Stored,
    created: usize,
    unreadable: usize,
}

impl Rehearsal {
    fn apply(&mut self, manifest: &Manifest) -> Result<Judged> {
        let (kind, user) = (&manifest.kind, self.user.clone());
        let after = self.stored.after(manifest)?;
        let write = match self.stored.objects.get(&manifest.id) {
            Some(old) => Write::Update {
                old,
                new: after.clone(),
            },
            None => {
                self.created += 1;
                Write::Create(after.clone())
            }
        };
        let change = Change::new(kind, user, write);
        let decision = decide(&change, &self.loaded.fleet, &self.loaded.policy, self.now);
        if let Some(cause) = &decision.unreadable {
            self.unreadable += 1;
            terminal::warn(format_args!("{}: {cause}", manifest.origin.start()));
        }
        let findings = in_mode(decision, manifest);

        let facts = Facts::read(kind, &after);
        let places = findings
            .iter()
            .map(|it| places::of(it, &change, manifest))
            .collect();
        let judged = Judged {
            object: Subject::of(&facts),
            findings,
            places,
        };
        // What is refused is not stored, so the manifests after it do not see it.
        if judged.verdict() != Verdict::Deny {
            self.loaded.fleet.insert(facts);
            self.stored.objects.insert(manifest.id.clone(), after);
        }
        Ok(judged)
    }
}

/// The findings that the webhook would answer with, under the policy's mode.
fn in_mode(decision: Decision, manifest: &Manifest) -> Vec<Finding> {
    if decision.mode == Mode::Audit && !decision.findings.is_empty() {
        let rules = list(decision.findings.iter().map(|it| it.rule.id), 5);
        let id = &manifest.id;
        terminal::note(format_args!(
            "note: audit mode lets {id} pass, despite {rules}"
        ));
    }
    let Decision {
        mut findings,
        way_out,
        ..
    } = decision.into_answer();
    if let Some(last) = findings.iter_mut().rfind(|it| it.denies()) {
        last.details.extend(way_out);
    }
    for finding in &mut findings {
        finding.audience.file = places::file(manifest);
    }
    findings
}

fn summary(results: &[Judged], created: usize, skipped: &[String]) -> String {
    let tally = |verdict| results.iter().filter(|it| it.verdict() == verdict).count();
    let [denied, warned, allowed] = [Verdict::Deny, Verdict::Warn, Verdict::Allow].map(tally);
    let judged = count(results.len(), "object");
    let new = if created > 0 {
        format!(" ({created} new)")
    } else {
        String::new()
    };
    let kinds = list(
        skipped
            .iter()
            .map(|it| printable(it))
            .collect::<BTreeSet<_>>(),
        5,
    );
    let skipped = match skipped.len() {
        0 => String::new(),
        number => format!(" {number} skipped as not guarded: {kinds}."),
    };
    format!(
        "{judged} judged{new}: {denied} denied, {warned} with warnings, {allowed} allowed.{skipped}\n"
    )
}
