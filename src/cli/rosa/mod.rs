//! `rosa`: the guard for a ROSA customer, who has no API server between them and their pools.

mod edit;
mod program;
mod wait;

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use jiff::Timestamp;

use super::Outcome;

/// What `rosa` calls a machine pool.
const RESOURCE_NAMES: [&str; 4] = [
    "machinepool",
    "machinepools",
    "machine-pool",
    "machine-pools",
];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    gate: GateArgs,
    #[command(subcommand)]
    command: RosaCommand,
}

/// The guard's own flags. They come before `edit`, since all that follows is rosa's.
#[derive(clap::Args)]
struct GateArgs {
    /// Run an edit that would be refused, for this reason
    #[arg(long = "override", value_name = "REASON", value_parser = NonEmptyStringValueParser::new())]
    reason: Option<String>,
    /// Judge an edit under these GuardPolicies
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Judge an edit at this time, such as 2026-03-01T10:00:00Z [default: the present]
    #[arg(long, value_name = "RFC3339")]
    now: Option<Timestamp>,
}

#[derive(clap::Subcommand)]
enum RosaCommand {
    /// Judge `rosa edit machinepool`, and run it unless it is refused
    #[command(alias = "update")]
    Edit {
        /// machinepool, and then rosa's own arguments
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Block until a machine pool reports the version of its upgrade
    Wait(wait::RosaWaitArgs),
}

pub async fn run(args: Args) -> Result<Outcome> {
    match args.command {
        RosaCommand::Edit { arguments } => edit::run(&args.gate, arguments).await,
        RosaCommand::Wait(args) => wait::run(args).await,
    }
}
