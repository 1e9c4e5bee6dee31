//! `refusals`: what enforcement did, or would have done.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::table::table;
use super::{Outcome, flags, terminal};
use crate::client::{ApiClient, ConnectArgs, Selection};
use crate::engine::model::User;
use crate::engine::model::text::{duration, list};
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::records::{self, Ledger, RETENTION_DAYS, RefusalCounts, RefusalRow};

/// Endings of the accounts that GitOps tools run as. They carry people's edits, so exempting one
/// would switch the guard off.
const RELAYS: [&str; 5] = [
    "kustomize-controller",
    "helm-controller",
    "application-controller",
    "klusterlet-work-sa",
    "fleet-agent",
];

#[derive(clap::Args)]
pub struct Args {
    /// How many days to go back, besides today (UTC)
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u16).range(..=i64::from(RETENTION_DAYS)))]
    days: u16,
    /// The namespace that the guard runs in
    #[arg(short, long, default_value = "upgrade-guard", value_parser = flags::namespace)]
    namespace: String,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: RefusalsFormat,
    #[command(flatten)]
    connect: ConnectArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RefusalsFormat {
    Table,
    Json,
}

pub async fn run(args: Args) -> Result<Outcome> {
    let cluster = args.connect.connect().await?;
    let now = Timestamp::now();
    let mut ledger: Ledger = records::read(&cluster, &args.namespace).await?;
    ledger.keep_last(args.days, now);
    let mut rows: Vec<_> = ledger.rows().iter().collect();
    rows.sort_by_key(|row| (Reverse(row.total().all()), &row.rule, &row.user));
    let policy = policy(&cluster).await?;
    let users: BTreeSet<_> = rows.iter().map(|row| row.user.as_str()).collect();
    let exemptions: Vec<_> = users
        .into_iter()
        .filter_map(|user| exemption(user, &policy))
        .collect();

    match args.output {
        RefusalsFormat::Json => {
            let refusals: Value = rows.iter().map(|row| row_json(row)).collect();
            terminal::print_json(&json!({"refusals": refusals, "exemptions": exemptions}))?;
        }
        RefusalsFormat::Table if rows.is_empty() => {
            let (namespace, days) = (args.namespace, args.days);
            terminal::print(&format!(
                "No guard in namespace {namespace} has a refusal on record for today or the {days} days before.\n"
            ))?;
        }
        RefusalsFormat::Table => {
            let sections = [by_rule(&rows), by_asker(&rows, now)].join("\n");
            terminal::print(&(sections + &advice(&exemptions)?))?;
        }
    }
    Ok(Outcome::Clear)
}

fn row_json(row: &RefusalRow) -> Value {
    let RefusalCounts {
        refused,
        would_refuse,
    } = row.total();
    json!({
        "rule": row.rule,
        "user": row.user,
        "wouldRefuse": would_refuse,
        "refused": refused,
        "namespaces": row.namespaces,
        "lastTime": row.last_time,
        "lastMessage": row.last_message,
    })
}

fn by_rule(rows: &[&RefusalRow]) -> String {
    let mut rules = BTreeMap::<&str, (RefusalCounts, &RefusalRow)>::new();
    for row in rows {
        let (sum, latest) = rules
            .entry(&row.rule)
            .or_insert((RefusalCounts::default(), row));
        *sum = sum.plus(row.total());
        *latest = std::cmp::max_by_key(*latest, *row, |row| row.last_time);
    }
    let mut rules: Vec<_> = rules.into_values().collect();
    rules.sort_by_key(|(sum, _)| Reverse(sum.all()));
    let line = |(sum, latest): (RefusalCounts, &RefusalRow)| {
        let example = latest
            .last_message
            .trim_start_matches(&format!("[{}] ", latest.rule));
        [
            latest.rule.clone(),
            sum.would_refuse.to_string(),
            sum.refused.to_string(),
            example.to_owned(),
        ]
    };
    table(
        ["RULE", "WOULD REFUSE", "REFUSED", "LATEST"],
        rules.into_iter().map(line),
    )
}

fn by_asker(rows: &[&RefusalRow], now: Timestamp) -> String {
    let line = |row: &&RefusalRow| {
        [
            row.user.clone(),
            row.rule.clone(),
            row.total().would_refuse.to_string(),
            row.total().refused.to_string(),
            format!("{} ago", duration(now.duration_since(row.last_time))),
            list(&row.namespaces, 8),
        ]
    };
    table(
        ["ASKED BY", "RULE", "WOULD REFUSE", "REFUSED", "LAST", "IN"],
        rows.iter().map(line),
    )
}

fn advice(exemptions: &[Value]) -> Result<String> {
    if exemptions.is_empty() {
        return Ok(String::new());
    }
    let mut text = String::from(
        "\nThe guard does not know the ServiceAccounts below. If one is a controller that carries out upgrades,\n\
         apply its policy before you enforce. Leave out any that relays people's edits, such as a CI job.\n",
    );
    for exemption in exemptions {
        text += &format!("---\n{}", serde_saphyr::to_string(exemption)?);
    }
    Ok(text)
}

/// A policy of its own for each account, so that applying one never drops another.
fn exemption(username: &str, policy: &PolicySet) -> Option<Value> {
    let user = User {
        username: username.to_owned(),
        groups: Vec::new(),
    };
    let (namespace, name) = user.service_account()?;
    let is_relay = RELAYS.iter().any(|relay| name.ends_with(relay));
    (!is_relay && !policy.exempts(&user)).then(|| {
        json!({
            "apiVersion": GuardPolicy::API_VERSION,
            "kind": GuardPolicy::KIND,
            "metadata": {"name": format!("exempt.{namespace}.{name}")},
            "spec": {"exempt": {"serviceAccounts": [format!("{namespace}/{name}")]}},
        })
    })
}

/// The policies only hide advice that was taken already, so a user who may not list them gets all of it.
async fn policy(cluster: &ApiClient) -> Result<PolicySet> {
    let mut policies = Vec::new();
    if let Some(resource) = cluster
        .discover(GuardPolicy::GROUP, GuardPolicy::KIND)
        .await?
    {
        let read = |object: Value| policies.extend(GuardPolicy::read_stored(&object).map(Arc::new));
        match cluster.list(&resource, &Selection::default(), read).await {
            Err(error) if !error.is_forbidden() => return Err(error.into()),
            _ => {}
        }
    }
    Ok(PolicySet::new(Mode::Enforce, policies))
}
