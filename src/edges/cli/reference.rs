//! The generated pages under `docs/`, and the test that keeps them current.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use clap::{Arg, Command, CommandFactory};

use super::{Cli, explain};
use crate::rules::RULES;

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
        .filter(|it| it.get_id() != "help" && !it.is_hide_set());
    let rows: String = arguments.map(row).collect();
    format!(
        "\n## {name}\n\n{about}.\n\n```text\n{usage}\n```\n\n| Argument | Meaning |\n|---|---|\n{rows}"
    )
}

fn row(argument: &Arg) -> String {
    let short = argument.get_short().map(|it| format!("-{it}, "));
    let mut help = argument
        .get_help()
        .expect("every argument has help")
        .to_string();
    if argument.get_action().takes_values() {
        let values = argument.get_possible_values();
        let values: Vec<_> = values
            .iter()
            .map(|it| format!("`{}`", it.get_name()))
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
