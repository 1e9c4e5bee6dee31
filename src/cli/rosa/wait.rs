//! `rosa wait machinepool`: block until the pool itself reports the version that it is bound for.
//!
//! The end of the upgrade policy proves nothing: the service has reported success for a pool that
//! stayed on its old version.

use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::program::PoolArgs;
use crate::adapters::rosa::{DescribedPool, UpgradeStage};
use crate::cli::{Outcome, flags, terminal};
use crate::engine::model::Version;
use crate::engine::model::text::printable;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// The policy may be removed a moment before the pool's version moves.
const LOOKS_AFTER_THE_END: u32 = 3;

#[derive(clap::Args)]
pub struct RosaWaitArgs {
    /// The word machinepool, as in rosa's own commands
    #[arg(value_name = "machinepool", value_parser = super::RESOURCE_NAMES, hide_possible_values = true)]
    resource: String,
    #[command(flatten)]
    pool: PoolArgs,
    /// The version to wait for [default: that of the pool's scheduled upgrade]
    #[arg(long, value_parser = |text: &str| Version::parse(text).ok_or("expected a version, such as 4.15.33"))]
    version: Option<Version>,
    /// Give up after this long, such as 90s or 2h; 0 looks once [default: never]
    #[arg(long, value_name = "DURATION", value_parser = flags::timeout)]
    timeout: Option<Duration>,
}

pub async fn run(args: RosaWaitArgs) -> Result<Outcome> {
    let began = Instant::now();
    let name = format!("MachinePool {}/{}", args.pool.cluster, args.pool.pool());
    let describe = async || {
        let pool = args.pool.describe(Timestamp::now()).await?;
        pool.context("a pool of a classic cluster has no version of its own")
    };
    let mut pool = describe().await?;
    let scheduled = pool.upgrade.as_ref().map(|upgrade| upgrade.to.clone());
    let target = args.version.clone().or(scheduled).with_context(|| {
        format!("{name} runs {} and has no upgrade scheduled; pass --version to say which version it should run", pool.runs)
    })?;

    let (mut pause, mut looks_left, mut shown) = (FIRST_PAUSE, LOOKS_AFTER_THE_END, String::new());
    loop {
        let line = match &pool.upgrade {
            Some(upgrade) => format!("{name} runs {}; {}", pool.runs, upgrade.words),
            None => format!("{name} runs {}", pool.runs),
        };
        if line != shown {
            terminal::print(&format!("{}\n", printable(&line)))?;
            shown = line;
        }
        if has_arrived(&pool, &target) {
            return Ok(Outcome::Clear);
        }
        looks_left = match &pool.upgrade {
            Some(upgrade) if upgrade.stage == UpgradeStage::Failed => 0,
            Some(_) => LOOKS_AFTER_THE_END,
            None => looks_left - 1,
        };
        if looks_left == 0 {
            terminal::note(format_args!(
                "The pool has not reached {target}, and no upgrade is taking it there. Schedule one with `rosa upgrade machinepool`; if that does not help, add a new pool or open a support case."
            ));
            return Ok(Outcome::Refused);
        }
        pool = loop {
            let left = args
                .timeout
                .unwrap_or(Duration::MAX)
                .saturating_sub(began.elapsed());
            if left.is_zero() {
                terminal::note(format_args!(
                    "Timed out: the pool has not finished its upgrade to {target}."
                ));
                return Ok(Outcome::Refused);
            }
            sleep(pause.min(left)).await;
            pause = LONGEST_PAUSE.min(pause * 2);
            match describe().await {
                Ok(pool) => break pool,
                Err(error) => terminal::warn(format_args!("{error:#}; trying again")),
            }
        };
    }
}

/// While the upgrade to that version is still open, an edit would be refused yet.
fn has_arrived(pool: &DescribedPool, target: &Version) -> bool {
    let is_open = pool
        .upgrade
        .as_ref()
        .is_some_and(|upgrade| upgrade.to <= pool.runs && upgrade.stage != UpgradeStage::Pending);
    (target.is_met_by(&pool.runs) || pool.runs > *target) && !is_open
}
