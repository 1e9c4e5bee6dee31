//! The user's own `rosa`. It holds the login, so the guard never sees a token.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use jiff::Timestamp;
use tokio::process::Command;
use tokio::time::timeout;

use crate::adapters::rosa::DescribedPool;
use crate::engine::model::text::shorten;

const PROGRAM: &str = "rosa";
const PATIENCE: Duration = Duration::from_mins(2);

/// The flags by which `rosa` names a pool.
#[derive(clap::Args)]
pub struct PoolArgs {
    /// The cluster's name or id
    #[arg(short, long, value_parser = name)]
    pub cluster: String,
    /// The machine pool
    #[arg(value_name = "POOL", value_parser = name, required_unless_present = "machinepool")]
    pool: Option<String>,
    /// The machine pool, as a flag
    #[arg(long, value_name = "POOL", value_parser = name)]
    machinepool: Option<String>,
    /// Passed on to rosa
    #[arg(long)]
    profile: Option<String>,
    /// Passed on to rosa
    #[arg(long)]
    region: Option<String>,
}

/// `rosa` would take a name that starts with a dash for a flag.
fn name(text: &str) -> Result<String, &'static str> {
    let is_name = !text.is_empty() && !text.starts_with('-');
    is_name.then(|| text.to_owned()).ok_or("expected a name")
}

impl PoolArgs {
    pub fn pool(&self) -> &str {
        self.machinepool
            .as_deref()
            .or(self.pool.as_deref())
            .unwrap_or_default()
    }

    /// Gives nothing for a pool of a classic cluster.
    pub async fn describe(&self, now: Timestamp) -> Result<Option<DescribedPool>> {
        let mut command = Command::new(PROGRAM);
        command.args([
            "describe",
            "machinepool",
            "-c",
            &self.cluster,
            self.pool(),
            "-o",
            "json",
        ]);
        command.args(
            self.profile
                .iter()
                .map(|profile| format!("--profile={profile}")),
        );
        command.args(
            self.region
                .iter()
                .map(|region| format!("--region={region}")),
        );
        let output = command.stdin(Stdio::null()).kill_on_drop(true).output();
        let output = timeout(PATIENCE, output).await;
        let output = output.context("`rosa describe machinepool` did not answer in two minutes")?;
        let output = output.map_err(not_started)?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            // Its warnings come first, and its error last.
            let said = said.lines().rfind(|line| !line.trim().is_empty());
            let said = said.map_or(output.status.to_string(), |line| {
                shorten(line, 500).into_owned()
            });
            bail!("`rosa describe machinepool` failed: {said}");
        }
        let document = serde_json::from_slice(&output.stdout);
        let document = document.context("`rosa describe machinepool -o json` printed no JSON")?;
        Ok(DescribedPool::read(document, now)?)
    }
}

/// Becomes `rosa`, so that its prompts, output, signals and exit code are its own.
/// This returns only if it could not be started.
pub fn hand_over(arguments: &[String]) -> anyhow::Error {
    not_started(std::process::Command::new(PROGRAM).args(arguments).exec())
}

fn not_started(error: io::Error) -> anyhow::Error {
    anyhow!("cannot run `{PROGRAM}` from the PATH: {error}")
}
