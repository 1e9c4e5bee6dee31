//! Tests that hold the documentation to the source: the generated pages, and the commands in all.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use clap::error::ErrorKind;
use clap::{Arg, Command, CommandFactory, Parser};

use super::{Cli, explain};
use crate::engine::rules::RULES;

const NOTICE: &str =
    "<!-- Generated from the source by `UPDATE_DOCS=1 cargo test --lib reference`. -->";

fn rules_page() -> String {
    let mut page = format!(
        "{NOTICE}\n# Rules\n\n`upgrade-guard explain RULE` prints each of these pages. A \
         [policy](policy.md) can change any default.\n\n| Rule | Default | Finds |\n|---|---|---|\n"
    );
    for rule in RULES {
        let (id, default) = (rule.id, rule.default.as_str());
        writeln!(page, "| [`{id}`](#{id}) | {default} | {} |", rule.summary).unwrap();
    }
    page.extend(
        RULES
            .iter()
            .map(|rule| format!("\n## {}", explain::page(rule))),
    );
    page
}

fn commands_page() -> String {
    let mut page = format!(
        "{NOTICE}\n# Commands\n\nExit 0 means nothing worse than a warning; 1 a denial, a stall \
         or a timeout; 2 that the command could not do its job.\n"
    );
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    page.extend(cli.get_subcommands_mut().map(section));
    page
}

fn section(command: &mut Command) -> String {
    let usage = command.render_usage().to_string().replace("Usage: ", "");
    let (name, about) = (command.get_name(), command.get_about().unwrap());
    let arguments = command
        .get_arguments()
        .filter(|argument| argument.get_id() != "help" && !argument.is_hide_set());
    let rows: String = arguments.map(row).collect();
    format!(
        "\n## {name}\n\n{about}.\n\n```text\n{usage}\n```\n\n| Argument | Meaning |\n|---|---|\n{rows}"
    )
}

fn row(argument: &Arg) -> String {
    let short = argument.get_short().map(|letter| format!("-{letter}, "));
    let mut help = argument
        .get_help()
        .expect("every argument has help")
        .to_string();
    if argument.get_action().takes_values() {
        let values = argument.get_possible_values();
        let values: Vec<_> = values
            .iter()
            .map(|value| format!("`{}`", value.get_name()))
            .collect();
        if !values.is_empty() && !argument.is_hide_possible_values_set() {
            write!(help, ": {}", values.join(", ")).unwrap();
        }
        for default in argument.get_default_values() {
            write!(help, " [default: {}]", default.display()).unwrap();
        }
    }
    let help = help.replace('|', "\\|");
    format!("| `{}{argument}` | {help} |\n", short.unwrap_or_default())
}

#[test]
fn the_generated_pages_are_current() {
    for (name, page) in [("rules.md", rules_page()), ("commands.md", commands_page())] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("docs")
            .join(name);
        if env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&path, &page).unwrap();
        }
        let is_current = fs::read_to_string(path).is_ok_and(|written| written == page);
        assert!(
            is_current,
            "docs/{name} is out of date: run `UPDATE_DOCS=1 cargo test --lib reference`"
        );
    }
}

/// Most of these need a cluster in some state, which the end-to-end tests set up for their own pages.
#[test]
fn every_documented_command_line_parses() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders =
        ["", "docs", "examples", "certs"].map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let files = folders
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    let mut parsed = 0;
    for file in files
        .filter(|file| file.extension() == Some("md".as_ref()) && !file.ends_with("commands.md"))
    {
        let page = fs::read_to_string(&file).unwrap().replace("\\\n", " ");
        let blocks = page.split("```").skip(1).step_by(2);
        for line in blocks.flat_map(str::lines) {
            for words in invocations(line) {
                let Err(error) = Cli::try_parse_from(&words) else {
                    parsed += 1;
                    continue;
                };
                let is_variable = error.kind() == ErrorKind::ValueValidation && line.contains('$');
                assert!(
                    is_variable || error.exit_code() == 0,
                    "{}: {line}\n{error}",
                    file.display()
                );
            }
        }
    }
    assert!(parsed >= 10, "only {parsed} commands were found");
}

/// The words of each run of `upgrade-guard` in a line of shell.
fn invocations(line: &str) -> Vec<Vec<String>> {
    let (mut words, mut quote) = (vec![String::new()], None);
    for c in line.chars() {
        match (quote, c) {
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if c == open => quote = None,
            (None, ' ' | ';') => words.push(String::new()),
            _ => words.last_mut().unwrap().push(c),
        }
    }
    words.retain(|word| !word.is_empty());
    let separators = [
        "$", "|", "||", "&&", "&", ">", ">>", "<", "#", "run:", "if", "then",
    ];
    let commands = words.split(|word| separators.contains(&word.as_str()));
    let ours = commands.filter(|words| words.len() > 1 && words[0] == "upgrade-guard");
    ours.map(<[_]>::to_vec).collect()
}
