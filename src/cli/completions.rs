//! `completions`: a script that teaches a shell the commands and flags.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Outcome, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write the script for
    shell: Shell,
}

pub fn run(args: &Args) -> anyhow::Result<Outcome> {
    // The generator panics if a write fails, which a buffer's cannot.
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut Cli::command(),
        "upgrade-guard",
        &mut script,
    );
    terminal::print(&String::from_utf8(script)?)?;
    Ok(Outcome::Clear)
}
