//! `check`: the webhook's verdict on manifests, before they are applied.

mod afterwards;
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
use super::terminal::{self, Palette, Tone};
use crate::engine::findings::Finding;
use crate::engine::model::DenialSort;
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
    /// The denials that make it exit 1
    #[arg(long, value_name = "DENIALS", default_value = "any")]
    fail_on: FailOn,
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

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    /// Every denial
    #[value(alias = "will-wait")]
    Any,
    /// Those that no waiting will end
    MustChange,
}

pub async fn run(args: Args) -> Result<Outcome> {
    if let Some(path) = &args.plan.terraform_plan {
        let results = terraform::judge(path, &args.plan, &args.edits.source)?;
        print(&results, &args, None, &terraform::summary(&results), |_| {})?;
        return Ok(outcome(&results, &args, false));
    }
    let (results, rehearsal, mut rest) = rehearse(&args).await?;
    let summary = RunSummary {
        results: &results,
        rehearsal: &rehearsal,
        rest: &rest,
    };
    let unrendered: Vec<_> = summary.unrendered().map(|file| file.error()).collect();
    let is_incomplete = !unrendered.is_empty() || !rest.unplanned.is_empty();
    let unrendered = unrendered.into_iter().take(MOST_UNRENDERED);
    // "0 denied" would pass for an answer.
    let is_all_unrendered = unrendered.len() > 0 && rest.unchanged.unwrap_or(0) == 0;
    if results.is_empty() && (is_all_unrendered || !rest.errors.is_empty()) {
        rest.errors.extend(unrendered);
        return terminal::fail_with(rest.errors).map(|()| Outcome::Clear);
    }
    unrendered.for_each(|error| terminal::warn(format_args!("not judged: {error}")));

    let mut words = summary.text(args.list_skipped);
    if matches!(args.output, CheckFormat::Markdown) {
        words += &summary.omissions();
    }
    let total = results::total(&results);
    let total = match (is_incomplete || !rest.errors.is_empty(), total.is_empty()) {
        (false, true) if rest.unchanged.is_some() && !rest.unguarded.is_empty() => {
            format!(
                "{total}, unless through what is not guarded: {}",
                summary.unguarded_kinds()
            )
        }
        (false, _) => total.to_string(),
        (true, false) => format!("{total}, and may do more in files that could not be judged"),
        (true, true) => "may replace machines, through files that could not be judged".to_owned(),
    };
    print(&results, &args, Some(&total), &words, |json| {
        summary.add_to(json)
    })?;
    terminal::fail_with(rest.errors)?;
    Ok(outcome(&results, &args, is_incomplete))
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
    let mut results = policies::judge(&rest.policies, &rehearsal.loaded.policy);
    let (judged, errors) = rehearsal.commit(&manifests);
    results.extend(judged);
    rest.errors.extend(errors);
    args.edits.source.address(&mut results);
    Ok((results, rehearsal, rest))
}

/// Terraform's own plan says what happens to its pools, so there `total` is `None`.
fn print(
    results: &[Judged],
    args: &Args,
    total: Option<&str>,
    summary: &str,
    sum_up: impl FnOnce(&mut Value),
) -> Result<()> {
    let length = if args.full_plan {
        PlanLength::Full
    } else {
        PlanLength::Brief
    };
    let with_effects = results
        .iter()
        .filter(|judged| !judged.entries().is_empty())
        .count();
    let says_more = with_effects > 1 || with_effects == 0 && args.base.is_given();
    let palette = Palette::detect();
    let deletions = results::deletions(results).map(|line| palette.paint(Tone::Bad, line) + "\n");
    let plans = results::plans(results, total.filter(|_| says_more), length, palette)
        + &deletions.unwrap_or_default();
    match args.output {
        CheckFormat::Text => terminal::print(&(results::text(results, palette) + &plans + summary)),
        CheckFormat::Github => terminal::print(&(results::github(results) + &plans + summary)),
        CheckFormat::Markdown => {
            terminal::print(&results::markdown(results, total, summary, length))
        }
        CheckFormat::Sarif => terminal::print_json(&results::sarif(results)),
        CheckFormat::Json => {
            let mut json = results::json(results);
            if total.is_some() {
                results::add_impact(results, &mut json);
            }
            sum_up(&mut json);
            terminal::print_json(&json)
        }
    }
}

fn outcome(results: &[Judged], args: &Args, is_incomplete: bool) -> Outcome {
    let fails = |finding: &Finding| match (finding.denies(), args.fail_on) {
        (false, _) => args.warnings_as_errors,
        (true, FailOn::Any) => true,
        (true, FailOn::MustChange) => finding.sort == DenialSort::MustChange,
    };
    let mut findings = results.iter().flat_map(|judged| &judged.findings);
    match findings.any(fails) || is_incomplete && args.warnings_as_errors {
        true => Outcome::Refused,
        false => Outcome::Clear,
    }
}

#[cfg(test)]
fn parse(words: impl IntoIterator<Item = String>) -> Args {
    let command = <Args as clap::Args>::augment_args(clap::Command::new("check"));
    clap::FromArgMatches::from_arg_matches(&command.get_matches_from(words)).unwrap()
}

/// What `upgrade-guard WORDS` finds, without what takes a whole commit to see.
#[cfg(test)]
pub async fn findings(words: &[&str]) -> Vec<Finding> {
    let args = parse(words.iter().map(ToString::to_string));
    let (results, _, rest) = rehearse(&args).await.unwrap();
    assert!(rest.errors.is_empty(), "{:?}", rest.errors);
    let findings = results.into_iter().flat_map(|judged| judged.findings);
    findings
        .filter(|finding| finding.rule.id != "missing-template")
        .collect()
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
