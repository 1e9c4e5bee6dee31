//! `wait`: block until a cluster or pool has settled.

use std::time::Duration;

use anyhow::Result;
use tokio::time::{Instant, sleep};

use super::flags::{self, NamespaceArgs, SourceArgs};
use super::source::{Loaded, Source, pause_after};
use super::status::{Row, seconds_text};
use super::target::Target;
use super::{Outcome, terminal};
use crate::engine::model::text::{count, duration, printable};
use crate::engine::rollout::Activity;

const MOST_MACHINES: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// A cluster, control plane or pool, such as machinedeployment/workers
    #[arg(value_name = "KIND/NAME")]
    target: Target,
    /// Give up after this long, such as 90s or 2h; 0 looks once [default: never]
    #[arg(long, value_name = "DURATION", value_parser = flags::timeout)]
    timeout: Option<Duration>,
    /// The object's namespace [default: the context's; with --state, any]
    #[arg(short, long, value_parser = flags::namespace)]
    namespace: Option<String>,
    #[command(flatten)]
    source: SourceArgs,
}

pub async fn run(args: Args) -> Result<Outcome> {
    let began = Instant::now();
    let source = args.source.open().await?;
    let asked = NamespaceArgs {
        namespace: args.namespace.clone(),
        all_namespaces: false,
    };
    let mut watcher = Watcher {
        args: &args,
        namespace: asked.resolve(source.cluster()),
        shown: Vec::new(),
    };
    let first = source.load(watcher.namespace.as_deref()).await?;
    if let Some(outcome) = watcher.report(&first)? {
        return Ok(outcome);
    }
    if source.cluster().is_none() {
        terminal::note("It has not settled, and saved state does not change.");
        return Ok(Outcome::Refused);
    }
    drop(first);
    let limit = args.timeout.unwrap_or(Duration::MAX);
    tokio::select! {
        outcome = watcher.follow(&source, began) => outcome,
        () = sleep(limit.saturating_sub(began.elapsed())) => {
            let waited = duration(limit.try_into()?);
            terminal::note(format_args!("Timed out: it has not settled after {waited}."));
            Ok(Outcome::Refused)
        }
    }
}

struct Watcher<'a> {
    args: &'a Args,
    namespace: Option<String>,
    /// The last report, less its times.
    shown: Vec<String>,
}

impl Watcher<'_> {
    async fn follow(&mut self, source: &Source, mut began: Instant) -> Result<Outcome> {
        loop {
            pause_after(began).await;
            began = Instant::now();
            match source.load(self.namespace.as_deref()).await {
                Ok(loaded) => {
                    if let Some(outcome) = self.report(&loaded)? {
                        return Ok(outcome);
                    }
                }
                // The upgrade that is being waited for may restart the API server.
                Err(error) => terminal::warn(format_args!("{error:#}; trying again")),
            }
        }
    }

    /// Prints the progress if it has changed, and gives the outcome once there is one.
    fn report(&mut self, loaded: &Loaded) -> Result<Option<Outcome>> {
        let facts = self
            .args
            .target
            .find(&loaded.fleet, self.namespace.as_deref())?;
        let row = Row::of(loaded.view(self.args.source.now()), facts);
        let mut lines = progress(&row);
        if lines != self.shown {
            self.shown.clone_from(&lines);
            lines[0].extend(
                row.seconds_spent
                    .map(|it| format!(", started {} ago", seconds_text(it))),
            );
            lines[0].extend(
                row.seconds_left
                    .map(|it| format!(", about {} left", seconds_text(it))),
            );
            let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
            terminal::print(&(lines.join("\n  ") + "\n"))?;
        }
        Ok(match row.activity {
            Activity::Settled => Some(Outcome::Clear),
            Activity::Stalled => Some(Outcome::Refused),
            // It has no end date, so only somebody who has set a limit can mean to sit it out.
            Activity::Waiting if self.args.timeout.is_none() => {
                terminal::note(
                    "The rest is parked until somebody resumes it, and blocks no edit. To wait for that too, pass --timeout.",
                );
                Some(Outcome::Refused)
            }
            _ => None,
        })
    }
}

/// A headline, then whatever holds it up.
fn progress(row: &Row) -> Vec<String> {
    let nodes =
        |(done, total): (u32, u32)| format!("{done} of {} done", count(total as usize, "node"));
    let parts = [
        format!("{} is {}", row.object, row.activity),
        row.versions(),
        row.done.zip(row.total).map(nodes).unwrap_or_default(),
    ];
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    let mut lines = vec![parts.join(", ")];
    if row.activity == Activity::Settled {
        return lines;
    }
    lines.extend(row.reasons.iter().cloned());
    for member in &row.members {
        lines.extend(
            member
                .reasons
                .iter()
                .map(|reason| format!("{}: {reason}", member.object)),
        );
    }
    let stuck = row
        .members
        .iter()
        .chain([row])
        .flat_map(|it| &it.stuck_machines);
    lines.extend(
        stuck
            .take(MOST_MACHINES)
            .map(|it| format!("Machine {}: {}", it.name, it.reason)),
    );
    lines
}
