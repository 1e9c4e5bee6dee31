//! `wait`: block until clusters or pools have settled, or may start a rollout.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Result, bail};
use tokio::time::{Instant, sleep};

use super::flags::{self, NamespaceArgs, SourceArgs};
use super::source::pause_after;
use super::status::selector::LabelQuery;
use super::status::{StatusRow, seconds_text};
use super::target::KindAndName;
use super::{Outcome, terminal};
use crate::engine::decide::Start;
use crate::engine::facts::{Facts, Relation};
use crate::engine::findings::{Detail, Finding};
use crate::engine::fleet::View;
use crate::engine::model::text::{count, duration, list, printable};
use crate::engine::model::{ObjectId, Version};
use crate::engine::rollout::Activity;
use crate::engine::rules::pace::Slots;
use crate::load::{Loaded, Loader};

const MOST_MACHINES: usize = 5;

fn version(text: &str) -> Result<Version, &'static str> {
    Version::parse(text).ok_or("expected a version such as v1.33.4 or 4.19.3")
}

#[derive(clap::Args)]
pub struct Args {
    /// Clusters, control planes or pools, such as machinedeployment/workers
    #[arg(value_name = "KIND/NAME", required_unless_present = "selector")]
    names: Vec<KindAndName>,
    /// Wait for all with these labels, such as env=prod
    #[arg(short = 'l', long, value_name = "SELECTOR", conflicts_with = "names")]
    selector: Option<LabelQuery>,
    /// Wait until the policy's freezes, windows, slots and stages let a rollout of them start
    #[arg(long)]
    to_start: bool,
    /// Wait until they have settled on this version or a later one; with --to-start, until it is proven
    #[arg(long, value_name = "VERSION", value_parser = version)]
    version: Option<Version>,
    /// The same, for the class of this name
    #[arg(long, value_name = "NAME")]
    class: Option<String>,
    /// Give up after this long, such as 90s or 2h; 0 looks once [default: never]
    #[arg(long, value_name = "DURATION", value_parser = flags::timeout)]
    timeout: Option<Duration>,
    #[command(flatten)]
    namespace: NamespaceArgs,
    #[command(flatten)]
    source: SourceArgs,
}

pub async fn run(args: Args) -> Result<Outcome> {
    let began = Instant::now();
    let loader = args.source.open().await?;
    let mut waiter = Waiter {
        args: &args,
        namespace: args.namespace.resolve(loader.cluster()),
        shown: HashMap::new(),
        unsettled: String::new(),
    };
    let first = loader.load(waiter.namespace.as_deref()).await?;
    first.warn_of_gaps();
    if let Some(outcome) = waiter.report(&first)? {
        return Ok(outcome);
    }
    drop(first);
    if loader.cluster().is_none() {
        terminal::note(waiter.unsettled + ", and saved state does not change.");
        return Ok(Outcome::Refused);
    }
    let limit = args.timeout.unwrap_or(Duration::MAX);
    tokio::select! {
        outcome = waiter.poll(&loader, began) => return outcome,
        () = sleep(limit.saturating_sub(began.elapsed())) => {}
    }
    let (unsettled, waited) = (waiter.unsettled, duration(limit.try_into()?));
    terminal::note(format_args!("Timed out: {unsettled} after {waited}."));
    Ok(Outcome::Refused)
}

struct Waiter<'a> {
    args: &'a Args,
    namespace: Option<String>,
    /// The last report on each, less its times.
    shown: HashMap<ObjectId, Vec<String>>,
    /// Says which had not settled at the last look.
    unsettled: String,
}

impl Waiter<'_> {
    async fn poll(&mut self, loader: &Loader, mut began: Instant) -> Result<Outcome> {
        loop {
            pause_after(began).await;
            began = Instant::now();
            match loader.load(self.namespace.as_deref()).await {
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

    /// A selector that matches nothing is an error: a slip in it must not pass for success.
    fn awaited<'a>(&self, loaded: &'a Loaded) -> Result<Vec<&'a Facts>> {
        let namespace = self.namespace.as_deref();
        let Some(selector) = &self.args.selector else {
            let names = self.args.names.iter();
            return names
                .map(|name| name.find(&loaded.fleet, namespace))
                .collect();
        };
        let view = loaded.view(self.args.source.now());
        let found = view.sorted(|facts| {
            let own = facts.id.namespace.as_str();
            facts.machine_group().is_some()
                && !facts.marked.foreign
                && selector.matches(&facts.labels)
                && (own.is_empty() || namespace.is_none_or(|name| name == own))
                && view.owning_group(facts).id == facts.id
        });
        if found.is_empty() {
            let place = namespace.map(|name| format!(" in namespace {name}; -A looks in all"));
            let place = place.unwrap_or_default();
            bail!("no cluster, control plane or pool has these labels{place}");
        }
        Ok(found)
    }

    /// The same for `--to-start`. Each is judged alone, so one free slot ends the wait.
    fn report_obstacles(&mut self, loaded: &Loaded) -> Result<Option<Outcome>> {
        let (view, slots) = (loaded.view(self.args.source.now()), Slots::default());
        let mut stopped = Vec::new();
        for facts in self.awaited(loaded)? {
            let start = Start {
                of: facts,
                from: None,
                to: self.args.version.as_ref(),
                class: self.args.class.as_deref(),
                by: None,
                slots: &slots,
            };
            let mut findings = start.obstacles(view);
            let headlines: Vec<_> = findings.iter().map(Finding::headline).collect();
            if self.shown.insert(facts.id.clone(), headlines.clone()) != Some(headlines) {
                if findings.is_empty() {
                    let stages = view.policy.stages_of(&view.settings_for(facts));
                    let is_unchecked = self.args.version.is_none()
                        && self.args.class.is_none()
                        && stages.iter().any(|stage| stage.spec.after.is_some());
                    let but = match is_unchecked {
                        true => {
                            ", but for its earlier stage: give --version or --class to wait for that"
                        }
                        false => "",
                    };
                    let name = facts.id.to_string();
                    terminal::print(&format!("{} may start a rollout{but}.\n", printable(&name)))?;
                }
                for finding in &mut findings {
                    finding
                        .details
                        .retain(|detail| !matches!(detail, Detail::Remedy(_)));
                    terminal::print(&(finding.message() + "\n"))?;
                }
            }
            stopped.extend(findings.first().map(|_| &facts.id));
        }
        self.unsettled = format!("{} still cannot start", printable(&list(&stopped, 3)));
        Ok(stopped.is_empty().then_some(Outcome::Clear))
    }

    /// What `--version` or `--class` names and `facts` lacks. In a cluster, the control plane and
    /// every pool with a version have to ask for it, or for a later one.
    fn not_asked_for(&self, view: View, facts: &Facts) -> Result<Option<String>> {
        let (facts, cluster) = (view.owning_group(facts), view.cluster_of(facts));
        if let Some(wanted) = &self.args.class {
            let Some(class) = cluster.and_then(|cluster| cluster.link(&Relation::Class)) else {
                bail!("{} has no class", facts.id);
            };
            if class.name != *wanted {
                return Ok(Some(format!("class {wanted}")));
            }
        }
        let Some(wanted) = &self.args.version else {
            return Ok(None);
        };
        let members = view
            .control_plane_of(facts)
            .into_iter()
            .chain(view.pools_of(facts));
        let asked = members
            .chain([facts])
            .filter_map(|member| view.asked(member, cluster));
        match asked
            .map(|asked| wanted.is_met_by(&asked) || asked > *wanted)
            .min()
        {
            None => bail!("{} has no known version to wait for", facts.id),
            Some(all_ask) => Ok((!all_ask).then(|| wanted.to_string())),
        }
    }

    /// Prints the progress that has changed, and gives the outcome once there is one.
    fn report(&mut self, loaded: &Loaded) -> Result<Option<Outcome>> {
        if self.args.to_start {
            return self.report_obstacles(loaded);
        }
        let mut unsettled = Vec::new();
        let awaited = self.awaited(loaded)?;
        let view = loaded.view(self.args.source.now());
        let rows = StatusRow::of_each(view, &awaited);
        for (facts, row) in awaited.into_iter().zip(rows) {
            let mut lines = progress(&row);
            let lacking = self.not_asked_for(view, facts)?;
            lines[0].extend(
                lacking
                    .iter()
                    .map(|wanted| format!(", and has not been asked for {wanted} yet")),
            );
            if self.shown.insert(facts.id.clone(), lines.clone()).as_ref() != Some(&lines) {
                let (spent, left) = (row.seconds_spent, row.seconds_left);
                lines[0].extend(spent.map(|time| format!(", started {} ago", seconds_text(time))));
                lines[0].extend(left.map(|time| format!(", about {} left", seconds_text(time))));
                let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
                terminal::print(&(lines.join("\n  ") + "\n"))?;
            }
            if row.activity != Activity::Settled || lacking.is_some() {
                unsettled.push(row);
            }
        }
        let names = list(unsettled.iter().map(|row| &row.object), 3);
        let verb = if unsettled.len() == 1 { "has" } else { "have" };
        let there = (self.args.version.is_some() || self.args.class.is_some()).then_some(" there");
        self.unsettled = format!(
            "{} {verb} not settled{}",
            printable(&names),
            there.unwrap_or("")
        );

        let activities = || unsettled.iter().map(|row| row.activity);
        Ok(if unsettled.is_empty() {
            Some(Outcome::Clear)
        } else if activities().any(|activity| activity == Activity::Stalled) {
            Some(Outcome::Refused)
        } else if self.args.timeout.is_none()
            && activities().all(|activity| activity == Activity::Waiting)
        {
            // It has no end date, so only somebody who has set a limit can mean to sit it out.
            terminal::note(
                "The rest waits until somebody resumes it, and blocks no edit. To wait for that too, pass --timeout.",
            );
            Some(Outcome::Refused)
        } else {
            None
        })
    }
}

/// A headline, then whatever delays it.
fn progress(row: &StatusRow) -> Vec<String> {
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
        .flat_map(|row| &row.stuck_machines);
    lines.extend(
        stuck
            .take(MOST_MACHINES)
            .map(|machine| format!("Machine {}: {}", machine.name, machine.reason)),
    );
    lines
}
