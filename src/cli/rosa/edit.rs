//! `rosa edit machinepool`: describe the pool, judge the flags, and only then run the command.

use anyhow::{Context, Result, bail};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::program::{PoolArgs, hand_over};
use super::{GateArgs, RESOURCE_NAMES};
use crate::adapters::rosa::PoolEdit;
use crate::cli::Outcome;
use crate::cli::results::{self, Judged, Subject};
use crate::cli::terminal::{self, Palette};
use crate::engine::decide::Verdict;
use crate::load::policy_without_cluster;

const NOTHING_RAN: &str = "the edit could not be judged, so it was not run";

/// How `rosa` reads a flag.
#[derive(Clone, Copy)]
enum FlagType {
    Count,
    Text,
    /// Alone, or with `=true` or `=false`.
    Switch,
}

/// The flags that change the pool.
const SETTINGS: [(&str, FlagType); 14] = [
    ("replicas", FlagType::Count),
    ("enable-autoscaling", FlagType::Switch),
    ("min-replicas", FlagType::Count),
    ("max-replicas", FlagType::Count),
    ("tuning-configs", FlagType::Text),
    ("kubelet-configs", FlagType::Text),
    ("labels", FlagType::Text),
    ("taints", FlagType::Text),
    ("autorepair", FlagType::Switch),
    ("node-drain-grace-period", FlagType::Text),
    ("max-surge", FlagType::Text),
    ("max-unavailable", FlagType::Text),
    ("use-spot-instances", FlagType::Switch),
    ("spot-max-price", FlagType::Text),
];

/// `arguments` are those after `rosa edit`.
pub async fn run(gate: &GateArgs, arguments: Vec<String>) -> Result<Outcome> {
    // A flag that is not known here may take a value or not, and may change anything.
    let matches = grammar()
        .try_get_matches_from(&arguments)
        .unwrap_or_else(|error| error.exit());
    let target = PoolArgs::from_arg_matches(&matches)?;
    let policy = policy_without_cluster(gate.policy.as_deref())?;
    let now = gate.now.unwrap_or_else(Timestamp::now);
    let arguments = [vec!["edit".to_owned()], arguments].concat();
    let Some(pool) = target.describe(now).await.context(NOTHING_RAN)? else {
        return Err(hand_over(&arguments));
    };

    let settings = settings(&matches);
    let prompts = settings.is_empty() || matches.get_one("interactive") == Some(&Value::Bool(true));
    let edit = PoolEdit::by_command(&pool, &target.cluster, target.pool(), settings, &arguments);
    let upgrade = pool.upgrade.as_ref().filter(|_| edit.is_between_versions());
    if let Some(upgrade) = upgrade.filter(|_| prompts && gate.reason.is_none()) {
        bail!(
            "{NOTHING_RAN}: rosa would ask what to change, and {}; give the changes as flags",
            upgrade.words
        );
    }
    let findings = edit
        .judge(&policy, now, gate.reason.as_deref())
        .context(NOTHING_RAN)?;
    if let Some(upgrade) = upgrade.filter(|_| findings.is_empty()) {
        terminal::warn(format_args!(
            "{}, and rosa sends the pool's count with every edit",
            upgrade.words
        ));
    }
    let judged = [Judged::new(Subject::new("", &edit.id()), findings)];
    // Standard output is left to rosa.
    let text = results::text(&judged, Palette::detect());
    if !text.is_empty() {
        terminal::note(text.trim_end());
    }
    if judged[0].verdict() == Verdict::Deny {
        terminal::note("\nThe command was not run.");
        return Ok(Outcome::Refused);
    }
    Err(hand_over(&arguments))
}

fn grammar() -> Command {
    let resource = Arg::new("resource")
        .required(true)
        .value_name("machinepool")
        .value_parser(RESOURCE_NAMES);
    let command = Command::new("upgrade-guard rosa edit")
        .about("Judge `rosa edit machinepool`, then run it. These are the flags of rosa's that it knows.")
        .no_binary_name(true)
        .args_override_self(true)
        .arg(resource);
    PoolArgs::augment_args(command)
        .args(SETTINGS.map(|(name, kind)| flag(name, kind)))
        .arg(flag("interactive", FlagType::Switch).short('i'))
        .arg(flag("yes", FlagType::Switch).short('y'))
        .arg(flag("output", FlagType::Text).short('o'))
        .args([
            flag("debug", FlagType::Switch),
            flag("color", FlagType::Text),
        ])
}

fn flag(name: &'static str, kind: FlagType) -> Arg {
    let value = move |text: &str| match (kind, text) {
        (FlagType::Text, _) => Ok(Value::from(text)),
        // Go would read a leading zero as octal.
        (FlagType::Count, _) => match text.parse::<u32>() {
            Ok(count) if count.to_string() == text => Ok(count.into()),
            _ => Err("expected a whole number"),
        },
        (FlagType::Switch, "1" | "t" | "T" | "true" | "True" | "TRUE") => Ok(true.into()),
        (FlagType::Switch, "0" | "f" | "F" | "false" | "False" | "FALSE") => Ok(false.into()),
        (FlagType::Switch, _) => Err("expected true or false"),
    };
    let flag = Arg::new(name)
        .long(name)
        .action(ArgAction::Set)
        .value_parser(value);
    match kind {
        FlagType::Switch => flag
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true"),
        FlagType::Count | FlagType::Text => flag.allow_hyphen_values(true),
    }
}

fn settings(matches: &ArgMatches) -> Map<String, Value> {
    let given =
        |(name, _): (&str, _)| Some((name.to_owned(), matches.get_one::<Value>(name)?.clone()));
    SETTINGS.into_iter().filter_map(given).collect()
}
