//! `hold`: declare an upgrade that runs outside Kubernetes.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use tokio::time::sleep;

use super::flags::{self, SourceArgs};
use super::target::Target;
use super::{Outcome, terminal};
use crate::client::ConnectArgs;
use crate::engine::facts::evidence::{Hold, Scope};
use crate::engine::model::text::printable;
use crate::engine::rules::held;
use crate::holds::{self, Attempt, Claim, Signals, Slot};

const SECONDS_ALONE: i32 = 3600;
const SECONDS_WITH_COMMAND: i32 = 60;
/// Also how soon a holder learns that its hold was released.
const LONGEST_BETWEEN_RENEWALS: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scope: ScopeArgs,
    /// How long it lasts; with a command, how long it outlives a killed holder [default: 1h; 1m]
    #[arg(long = "for", value_name = "DURATION", value_parser = seconds)]
    seconds: Option<i32>,
    /// What is going on, for whoever is refused [default: the command's name]
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Whom to ask, such as a job's URL [default: your user name in the cluster]
    #[arg(long, value_name = "TEXT")]
    holder: Option<String>,
    /// Run this under the hold, release it afterwards, and exit with the command's code
    #[arg(last = true)]
    command: Vec<OsString>,
}

/// Which hold is meant.
#[derive(clap::Args)]
pub struct ScopeArgs {
    /// A cluster, control plane or pool, such as cluster/prod [default: everything]
    #[arg(value_name = "KIND/NAME")]
    target: Option<Target>,
    /// The object's namespace [default: the context's]; with no object, everything in this one
    #[arg(short, long, value_parser = flags::namespace)]
    namespace: Option<String>,
    #[command(flatten)]
    connect: ConnectArgs,
}

impl ScopeArgs {
    /// Looks the object up, since a hold on a mistyped name would hold nothing.
    pub async fn slot(&self) -> Result<Slot> {
        let cluster = self.connect.connect().await?;
        let Some(target) = &self.target else {
            let scope = Scope::all_in(self.namespace.as_deref().unwrap_or_default());
            return Ok(Slot::new(cluster, scope));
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
        let id = loaded.view(source.now()).principal(object).id.clone();
        Ok(Slot::new(cluster, Scope::Object(id)))
    }
}

fn seconds(text: &str) -> Result<i32, &'static str> {
    let length = flags::timeout(text).ok();
    let seconds = length.and_then(|length| i32::try_from(length.as_secs()).ok());
    seconds
        .filter(|seconds| *seconds > 0)
        .ok_or("expected hours, minutes or seconds, at least 1s, such as 90s or 48h")
}

pub async fn run(args: Args) -> Result<Outcome> {
    let mut slot = args.scope.slot().await?;
    let command = args.command.split_first();
    // Arguments may hold secrets, and anybody who is refused reads the reason.
    let program = command.and_then(|(program, _)| Path::new(program).file_name());
    let running = program.map(|name| format!("running {}", name.display()));
    let claim = Claim {
        holder: match args.holder {
            Some(holder) => holder,
            None => slot.caller().await,
        },
        reason: args.reason.or(running).unwrap_or_default(),
        seconds: args
            .seconds
            .unwrap_or(command.map_or(SECONDS_ALONE, |_| SECONDS_WITH_COMMAND)),
    };
    // Before the hold exists, so that no signal can leave it behind.
    let signals = command.map(|_| Signals::catch()).transpose()?;

    let hold = match slot.take(&claim).await? {
        Attempt::Taken(hold) => hold,
        Attempt::HeldBy(other) => {
            let finding = held::finding(&other, slot.now()).refusal("it cannot be held again");
            terminal::note(finding.message());
            return Ok(Outcome::Refused);
        }
    };
    let Some(((program, arguments), mut signals)) = command.zip(signals) else {
        terminal::print(&format!(
            "Holding {} until {:.0}.\n",
            hold.scope, hold.until
        ))?;
        return Ok(Outcome::Clear);
    };

    terminal::note(format_args!(
        "Holding {} while the command runs.",
        hold.scope
    ));
    let ran = tokio::select! {
        ran = signals.relay_to(program, arguments, &hold.uid) => ran,
        never = keep(&slot, &hold, claim.seconds) => match never {},
    };
    if let Err(error) = slot.release(Some(&hold)).await {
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
async fn keep(slot: &Slot, hold: &Hold, seconds: i32) -> std::convert::Infallible {
    let length = Duration::from_secs(seconds.unsigned_abs().into());
    loop {
        sleep((length / 3).min(LONGEST_BETWEEN_RENEWALS)).await;
        match slot.renew(hold).await {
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
