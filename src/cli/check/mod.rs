//! `check`: the webhook's verdict on manifests, before they are applied.

mod places;
mod policies;
mod rehearsal;
mod summary;
mod terraform;
mod user;

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::Outcome;
use super::edits::{BaseArgs, EditArgs, Edits, Remainder};
use super::results::{self, Judged, PlanLength};
use super::terminal::{self, Palette};
use rehearsal::{Rehearsal, Tally};
use summary::RunSummary;

/// More would bury the findings.
const MOST_UNRENDERED: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    edits: EditArgs,
    #[command(flatten)]
    base: BaseArgs,
    /// Manifests of objects to delete; one that -f or -k has too is kept
    #[arg(long, value_name = "PATH", group = "input")]
    delete: Vec<PathBuf>,
    #[command(flatten)]
    plan: terraform::PlanArgs,
    #[command(flatten)]
    user: user::UserArgs,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: CheckFormat,
    /// Exit 1 on a warning too
    #[arg(long)]
    warnings_as_errors: bool,
    /// Name each file in a folder that was skipped, and say why
    #[arg(long)]
    list_skipped: bool,
    /// List every pool and cause in the plan, however many there are
    #[arg(long)]
    full_plan: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CheckFormat {
    Text,
    Json,
    Sarif,
    Github,
    Markdown,
}

pub async fn run(args: Args) -> Result<Outcome> {
    if let Some(path) = &args.plan.terraform_plan {
        let results = terraform::judge(path, &args.plan, &args.edits.source)?;
        print(&results, &args, &terraform::summary(&results), |_| {})?;
        return Ok(outcome(&results, args.warnings_as_errors, false));
    }
    let (results, rehearsal, mut rest) = rehearse(&args).await?;
    let summary = RunSummary {
        results: &results,
        rehearsal: &rehearsal,
        rest: &rest,
    };
    let unrendered: Vec<_> = summary.unrendered().map(|it| it.error()).collect();
    let is_incomplete = !unrendered.is_empty();
    let unrendered = unrendered.into_iter().take(MOST_UNRENDERED);
    // "0 denied" would pass for an answer.
    if results.is_empty() && (is_incomplete || !rest.errors.is_empty()) {
        rest.errors.extend(unrendered);
        return terminal::fail_with(rest.errors).map(|()| Outcome::Clear);
    }
    unrendered.for_each(|it| terminal::warn(format_args!("not judged: {it}")));

    let mut words = summary.text(args.list_skipped);
    if matches!(args.output, CheckFormat::Markdown) {
        words += &summary.omissions();
    }
    print(&results, &args, &words, |json| summary.add_to(json))?;
    terminal::fail_with(rest.errors)?;
    Ok(outcome(&results, args.warnings_as_errors, is_incomplete))
}

async fn rehearse(args: &Args) -> Result<(Vec<Judged>, Rehearsal, Remainder)> {
    let Edits {
        manifests,
        mut rest,
        loader,
        loaded,
        stored,
    } = args
        .edits
        .read(&args.delete, args.base.read(&args.edits)?)
        .await?;
    let mut rehearsal = Rehearsal {
        user: args.user.resolve(loader.cluster()).await,
        now: args.edits.source.now(),
        loaded,
        stored,
        tally: Tally::default(),
    };
    rehearsal.loaded.note_age(rehearsal.now);
    let mut results: Vec<Judged> = rest.policies.iter().map(policies::judge).collect();
    for judged in rehearsal.commit(&manifests) {
        match judged {
            Ok(judged) => results.push(judged),
            Err(error) => rest.errors.push(error),
        }
    }
    args.edits.source.address(&mut results);
    Ok((results, rehearsal, rest))
}

fn print(
    results: &[Judged],
    args: &Args,
    summary: &str,
    sum_up: impl FnOnce(&mut Value),
) -> Result<()> {
    let length = if args.full_plan {
        PlanLength::Full
    } else {
        PlanLength::Brief
    };
    let plans = results::plans(results, length, Palette::detect());
    // Terraform's own plan says what happens to its pools, and an empty one here would deny that.
    let is_planned = args.plan.terraform_plan.is_none();
    match args.output {
        CheckFormat::Text => {
            terminal::print(&(results::text(results, Palette::detect()) + &plans + summary))
        }
        CheckFormat::Github => terminal::print(&(results::github(results) + &plans + summary)),
        CheckFormat::Markdown => terminal::print(&results::markdown(
            results,
            summary,
            is_planned.then_some(length),
        )),
        CheckFormat::Sarif => terminal::print_json(&results::sarif(results)),
        CheckFormat::Json => {
            let mut json = results::json(results);
            if is_planned {
                results::add_impact(results, &mut json);
            }
            sum_up(&mut json);
            terminal::print_json(&json)
        }
    }
}

fn outcome(results: &[Judged], warnings_as_errors: bool, is_incomplete: bool) -> Outcome {
    let warned = is_incomplete || results.iter().any(|it| !it.findings.is_empty());
    match warnings_as_errors && warned {
        true => Outcome::Refused,
        false => results::outcome(results),
    }
}

#[cfg(test)]
fn parse(words: impl IntoIterator<Item = String>) -> Args {
    let command = <Args as clap::Args>::augment_args(clap::Command::new("check"));
    clap::FromArgMatches::from_arg_matches(&command.get_matches_from(words)).unwrap()
}

/// What `upgrade-guard WORDS` finds.
#[cfg(test)]
pub async fn findings(words: &[&str]) -> Vec<crate::engine::findings::Finding> {
    let args = parse(words.iter().map(ToString::to_string));
    let (results, _, rest) = rehearse(&args).await.unwrap();
    assert!(rest.errors.is_empty(), "{:?}", rest.errors);
    results.into_iter().flat_map(|it| it.findings).collect()
}

/// The results that `upgrade-guard check -o json FLAGS` prints, or its last error.
#[cfg(test)]
pub async fn json(flags: &[String]) -> Result<Value> {
    let args = parse([&["check".to_owned()], flags].concat());
    let (results, _, rest) = rehearse(&args).await?;
    terminal::fail_with(rest.errors)?;
    let mut json = results::json(&results);
    results::add_impact(&results, &mut json);
    Ok(json)
}
