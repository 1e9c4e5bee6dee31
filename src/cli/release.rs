//! `release`: end a hold, whoever took it.

use anyhow::Result;

use super::hold::ScopeArgs;
use super::{Outcome, terminal};
use crate::engine::model::text::printable;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scope: ScopeArgs,
}

/// Finding no hold is no failure, so that a clean-up step can always run.
pub async fn run(args: Args) -> Result<Outcome> {
    let lease = args.scope.lease().await?;
    let line = match lease.release(None).await? {
        Some(hold) => format!("Released {}, which {} held.", hold.scope, hold.holder),
        None => format!("There is no hold on {}.", lease.scope),
    };
    terminal::print(&format!("{}\n", printable(&line)))?;
    Ok(Outcome::Clear)
}
