//! `hold`: declare an upgrade that runs outside Kubernetes.

use std::ffi::OsString;
use std::io::{IsTerminal, Write, stderr, stdin};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use tokio::time::sleep;

use super::flags::{self, SourceArgs};
use super::target::KindAndName;
use super::{Outcome, terminal};
use crate::client::ConnectArgs;
use crate::engine::facts::evidence::{Hold, Scope};
use crate::engine::model::text::printable;
use crate::engine::policy::Length;
use crate::engine::rules::held;
use crate::holds::{self, Attempt, Claim, HoldLease, SignalRelay};

const SECONDS_ALONE: i32 = 3600;
const SECONDS_WITH_COMMAND: i32 = 60;
/// Also how soon a holder learns that its hold was released.
const LONGEST_BETWEEN_RENEWALS: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scope: ScopeArgs,
    /// How long it lasts, such as 2h or 7d; with a command, how long it outlives a killed holder [default: 1h; 1m]
    #[arg(long = "for", value_name = "DURATION", value_parser = seconds)]
    seconds: Option<i32>,
    /// What is going on, for whoever is refused [default: the command's name]
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Whom to ask, such as a job's URL [default: your user name in the cluster]
    #[arg(long, value_name = "TEXT")]
    holder: Option<String>,
    /// Put off the end of the hold that is in force by this long, such as 30m or 2d
    #[arg(long, value_name = "DURATION", value_parser = seconds)]
    #[arg(conflicts_with_all = ["seconds", "reason", "holder", "command"])]
    extend: Option<i32>,
    /// Do not ask before holding everything
    #[arg(short, long)]
    yes: bool,
    /// Run this under the hold, release it afterwards, and exit with the command's code
    #[arg(last = true)]
    command: Vec<OsString>,
}

/// Which hold is meant.
#[derive(clap::Args)]
pub struct ScopeArgs {
    /// A cluster, control plane or pool, such as cluster/prod [default: everything]
    #[arg(value_name = "KIND/NAME")]
    target: Option<KindAndName>,
    /// The object's namespace [default: the context's]; with no object, everything in this one
    #[arg(short, long, value_parser = flags::namespace)]
    namespace: Option<String>,
    #[command(flatten)]
    connect: ConnectArgs,
}

impl ScopeArgs {
    /// Looks the object up, since a hold on a mistyped name would hold nothing.
    pub async fn lease(&self) -> Result<HoldLease> {
        let cluster = self.connect.connect().await?;
        let Some(target) = &self.target else {
            let scope = Scope::all_in(self.namespace.as_deref().unwrap_or_default());
            return Ok(HoldLease::new(cluster, scope));
        };
        let namespace = self
            .namespace
            .as_deref()
            .or(Some(cluster.default_namespace()));
        let source = SourceArgs {
            connect: self.connect.clone(),
            ..SourceArgs::default()
        };
        let loaded = source.open().await?.load(namespace).await?;
        let object = target.find(&loaded.fleet, namespace)?;
        // Edits of a pool's parts are judged as the pool's, so that is what has to be held.
        let id = loaded.view(source.now()).owning_group(object).id.clone();
        Ok(HoldLease::new(cluster, Scope::Object(id)))
    }
}

fn seconds(text: &str) -> Result<i32, &'static str> {
    let length = text.parse::<Length>().ok();
    let seconds = length.and_then(|length| i32::try_from(length.0.as_secs()).ok());
    seconds
        .filter(|seconds| *seconds > 0)
        .ok_or("expected a length of time, at least 1s, such as 90s, 48h or 7d")
}

async fn extend(lease: &HoldLease, seconds: i32) -> Result<Outcome> {
    let Some(hold) = lease.extend(seconds).await? else {
        let scope = printable(&lease.scope.to_string()).into_owned();
        terminal::note(format_args!("There is no hold on {scope} to extend."));
        return Ok(Outcome::Refused);
    };
    announce(&hold)
}

fn announce(hold: &Hold) -> Result<Outcome> {
    terminal::print(&format!(
        "Holding {} until {:.0}.\n",
        hold.scope, hold.until
    ))?;
    Ok(Outcome::Clear)
}

/// Says what a hold on everything does. A person is asked first; a script has nobody to ask.
fn may_hold_everything(agreed: bool) -> Result<bool> {
    terminal::warn(
        "THIS HOLDS THE WHOLE FLEET: no cluster or pool in any namespace can be upgraded, rolled \
         or scaled until the hold ends. To hold less, name KIND/NAME or pass -n NAMESPACE.",
    );
    if agreed || !stdin().is_terminal() || !stderr().is_terminal() {
        return Ok(true);
    }
    write!(stderr(), "Hold everything? [y/N] ")?;
    let mut answer = String::new();
    stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

pub async fn run(args: Args) -> Result<Outcome> {
    let lease = args.scope.lease().await?;
    if let Some(seconds) = args.extend {
        return extend(&lease, seconds).await;
    }
    if lease.scope == Scope::Everything && !may_hold_everything(args.yes)? {
        terminal::note("Nothing is held.");
        return Ok(Outcome::Refused);
    }
    let command = args.command.split_first();
    // Arguments may hold secrets, and anybody who is refused reads the reason.
    let program = command.and_then(|(program, _)| Path::new(program).file_name());
    let running = program.map(|name| format!("running {}", name.display()));
    let claim = Claim {
        holder: match args.holder {
            Some(holder) => holder,
            None => lease.caller().await,
        },
        reason: args.reason.or(running).unwrap_or_default(),
        seconds: args
            .seconds
            .unwrap_or(command.map_or(SECONDS_ALONE, |_| SECONDS_WITH_COMMAND)),
    };
    // Before the hold exists, so that no signal can leave it behind.
    let signals = command.map(|_| SignalRelay::catch()).transpose()?;

    let hold = match lease.take(&claim).await? {
        Attempt::Taken(hold) => hold,
        Attempt::HeldBy(other) => {
            let finding = held::finding(&other, lease.now()).refusal("it cannot be held again");
            terminal::note(finding.message());
            return Ok(Outcome::Refused);
        }
    };
    let Some(((program, arguments), mut signals)) = command.zip(signals) else {
        return announce(&hold);
    };

    terminal::note(format_args!(
        "Holding {} while the command runs.",
        hold.scope
    ));
    let ran = tokio::select! {
        ran = signals.relay_to(program, arguments, &hold.uid) => ran,
        never = keep(&lease, &hold, claim.seconds) => match never {},
    };
    if let Err(error) = lease.release(Some(&hold)).await {
        terminal::warn(format!("the hold is left to lapse: {error:#}"));
    }
    Ok(Outcome::Relayed(ran.unwrap_or_else(|error| {
        let program = program.to_string_lossy();
        terminal::note(format_args!(
            "error: cannot run {}: {error}",
            printable(&program)
        ));
        holds::code_for(&error)
    })))
}

/// Renews the hold for as long as it is ours. Losing it does not end the command: an upgrade that
/// is killed halfway is the worse harm.
async fn keep(lease: &HoldLease, hold: &Hold, seconds: i32) -> std::convert::Infallible {
    let length = Duration::from_secs(seconds.unsigned_abs().into());
    loop {
        sleep((length / 3).min(LONGEST_BETWEEN_RENEWALS)).await;
        match lease.renew(hold).await {
            Ok(true) => {}
            Ok(false) => break,
            Err(error) => terminal::warn(format!("the hold may lapse: {error:#}")),
        }
    }
    terminal::warn(format!(
        "this command no longer holds {}, and runs on",
        hold.scope
    ));
    std::future::pending().await
}
