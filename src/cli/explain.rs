//! `explain`: a rule's page.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Outcome, terminal};
use crate::engine::model::Rule;
use crate::engine::rules::{self, RULES};

#[derive(clap::Args)]
pub struct Args {
    /// The id in a finding's brackets; leave it out to list the rules
    #[arg(value_parser = rule(), hide_possible_values = true)]
    rule: Option<&'static Rule>,
}

fn rule() -> impl TypedValueParser<Value = &'static Rule> {
    let ids = PossibleValuesParser::new(RULES.iter().map(|rule| rule.id));
    ids.try_map(|id| {
        rules::by_id(&id)
            .map(|entry| entry.rule)
            .ok_or("no such rule")
    })
}

pub fn run(args: &Args) -> Result<Outcome> {
    terminal::print(
        &args
            .rule
            .map_or_else(index, |rule| format!("# {}", page(rule))),
    )?;
    Ok(Outcome::Clear)
}

fn index() -> String {
    let width = RULES.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
    let line = |rule: &Rule| {
        format!(
            "{:width$}  {}  {}\n",
            rule.id,
            rule.default.as_str(),
            rule.summary
        )
    };
    RULES.iter().map(|entry| line(entry.rule)).collect()
}

/// Markdown, less the marks of its heading.
pub(super) fn page(rule: &Rule) -> String {
    let Rule {
        id, summary, page, ..
    } = rule;
    format!(
        "{id}\n\n{summary} Default: {}.\n\n{}\n",
        rule.default.as_str(),
        page.trim_end()
    )
}
