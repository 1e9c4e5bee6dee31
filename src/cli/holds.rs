//! `holds`: list the holds in force.

use anyhow::Result;
use serde_json::{Value, json};

use super::table::table;
use super::{Outcome, flags, terminal};
use crate::client::ConnectArgs;
use crate::engine::facts::evidence::Hold;
use crate::engine::model::text::{duration, shorten};
use crate::holds;

#[derive(clap::Args)]
pub struct Args {
    /// Only the holds that reach this namespace [default: all]
    #[arg(short, long, value_parser = flags::namespace)]
    namespace: Option<String>,
    /// Every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: HoldsFormat,
    #[command(flatten)]
    connect: ConnectArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum HoldsFormat {
    Text,
    Json,
}

pub async fn run(args: Args) -> Result<Outcome> {
    let cluster = args.connect.connect().await?;
    let namespace = args.namespace.as_deref().filter(|_| !args.all_namespaces);
    let mut holds = holds::list(&cluster, namespace).await?;
    if namespace.is_some_and(|namespace| namespace != Hold::CLUSTER_WIDE) {
        match holds::list(&cluster, Some(Hold::CLUSTER_WIDE)).await {
            Ok(wide) => holds.extend(wide.into_iter().filter(Hold::is_on_everything)),
            Err(error) if error.is_forbidden() => {
                terminal::warn(format!("a hold on everything would not be shown: {error}"));
            }
            Err(error) => return Err(error.into()),
        }
    }
    let now = cluster.now();
    holds.retain(|hold| hold.is_in_force(now));
    let object = |hold: &Hold| {
        json!({
            "on": hold.scope.to_string(), "holder": hold.holder, "reason": hold.reason,
            "since": hold.since, "until": hold.until,
            "secondsLeft": hold.until.duration_since(now).as_secs(),
        })
    };
    let row = |hold: &Hold| {
        [
            hold.scope.to_string(),
            shorten(&hold.holder, 60).into(),
            duration(now.duration_since(hold.since)),
            duration(hold.until.duration_since(now)),
            shorten(&hold.reason, 200).into(),
        ]
    };
    match args.output {
        HoldsFormat::Json => {
            terminal::print_json(&json!({"holds": Value::from_iter(holds.iter().map(object))}))?;
        }
        HoldsFormat::Text if holds.is_empty() => terminal::note("No hold is in force."),
        HoldsFormat::Text => {
            let titles = ["ON", "HOLDER", "AGE", "LEFT", "REASON"];
            terminal::print(&table(titles, holds.iter().map(row)))?;
        }
    }
    Ok(Outcome::Clear)
}
