//! The commands, one file each.

mod audit;
mod check;
mod completions;
mod explain;
mod facts;
mod hold;
mod holds;
mod manifests;
mod preflight;
mod refusals;
mod release;
mod rosa;
mod rotate;
mod serve;
mod snapshot;
mod status;
mod version;
mod wait;

mod edits;
pub(super) mod flags;
#[cfg(test)]
mod reference;
mod results;
mod schemas;
mod source;
mod table;
mod target;
mod terminal;
mod unguarded;
mod yaml;

use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::engine::model::text::printable;
#[cfg(test)]
pub use {check::findings as check_findings, check::json as check_json, snapshot::redact::redact};

/// Refuses harmful edits to machine pools in mid-upgrade, and explains why.
#[derive(Parser)]
#[command(name = "upgrade-guard", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the admission webhook
    Serve(serve::Args),
    /// Judge manifests as if they were applied
    Check(check::Args),
    /// Show what is upgrading, how far it is, and what is stuck
    Status(status::Args),
    /// Block until a cluster or pool has settled
    Wait(wait::Args),
    /// Turn a refused template edit into a new template and the patches that point to it
    Rotate(rotate::Args),
    /// Scan the fleet for what is already wrong
    Audit(audit::Args),
    /// Sum up what the guard refused, or would have refused
    Refusals(refusals::Args),
    /// Say whether this cluster's upgrade may start
    Preflight(preflight::Args),
    /// Judge a `rosa edit machinepool` command before it runs, or wait for a ROSA pool's upgrade
    Rosa(rosa::Args),
    /// Declare an upgrade that runs outside Kubernetes
    Hold(hold::Args),
    /// List the holds in force
    Holds(holds::Args),
    /// End a hold
    Release(release::Args),
    /// Save the state that --state needs, without secrets
    Snapshot(snapshot::Args),
    /// Print the webhook rules and RBAC that the guarded kinds need
    Manifests(manifests::Args),
    /// Show what a profile reads from an object
    Facts(facts::Args),
    /// Print a rule's page
    Explain(explain::Args),
    /// Print the versions of this program and of the installed guard
    Version(version::Args),
    /// Print a shell completion script
    Completions(completions::Args),
}

/// How a command that could do its job ends. One that could not returns an error, and exits 2.
pub enum Outcome {
    /// Nothing worse than a warning.
    Clear,
    /// A denial, a stall or a timeout.
    Refused,
    /// The exit code of a command that ran under a hold.
    Relayed(u8),
}

/// Runs the command named on the command line.
pub fn run() -> ExitCode {
    let command = parse().command;
    // An error means that a provider is installed already, which is all that matters.
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds anywhere"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let outcome = tokio::runtime::Runtime::new()
        .map_err(anyhow::Error::from)
        .and_then(|runtime| runtime.block_on(command.run()));
    match outcome {
        Ok(Outcome::Clear) => ExitCode::SUCCESS,
        Ok(Outcome::Refused) => ExitCode::from(1),
        Ok(Outcome::Relayed(code)) => ExitCode::from(code),
        Err(error) => {
            terminal::note(printable(&format!("error: {error:#}")));
            ExitCode::from(2)
        }
    }
}

/// Installed as `kubectl-upgrade_guard`, the usage text says `kubectl upgrade-guard`.
fn parse() -> Cli {
    let program = std::env::args_os().next().unwrap_or_default();
    let mut command = Cli::command();
    if Path::new(&program).ends_with("kubectl-upgrade_guard") {
        command = command.bin_name("kubectl upgrade-guard");
    }
    Cli::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
}

impl Command {
    async fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Self::Serve(args) => serve::run(args).await,
            Self::Check(args) => check::run(args).await,
            Self::Status(args) => status::run(args).await,
            Self::Wait(args) => wait::run(args).await,
            Self::Rotate(args) => rotate::run(args).await,
            Self::Audit(args) => audit::run(args).await,
            Self::Refusals(args) => refusals::run(args).await,
            Self::Preflight(args) => preflight::run(args).await,
            Self::Rosa(args) => rosa::run(args).await,
            Self::Hold(args) => hold::run(args).await,
            Self::Holds(args) => holds::run(args).await,
            Self::Release(args) => release::run(args).await,
            Self::Snapshot(args) => snapshot::run(args).await,
            Self::Manifests(args) => manifests::run(args).await,
            Self::Facts(args) => facts::run(args).await,
            Self::Explain(args) => explain::run(&args),
            Self::Version(args) => version::run(args).await,
            Self::Completions(args) => completions::run(&args),
        }
    }
}
