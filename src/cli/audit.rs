//! `audit`: what is already wrong in the fleet.

use anyhow::Result;

use super::Outcome;
use super::flags::{NamespaceArgs, SourceArgs};
use super::results::{self, Judged, Subject};
use super::status::{FleetStatus, page, read_queue};
use super::table::table;
use super::terminal::{self, Palette};
use super::unguarded::PoolLikeKinds;
use crate::engine::decide::inspect;
use crate::engine::facts::Facts;
use crate::engine::findings::Finding;
use crate::engine::model::text::count;
use crate::records::Queue;

#[derive(clap::Args)]
pub struct Args {
    /// Output format
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: AuditFormat,
    #[command(flatten)]
    namespace: NamespaceArgs,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum AuditFormat {
    Table,
    Text,
    Json,
    Sarif,
    Html,
}

pub async fn run(args: Args) -> Result<Outcome> {
    let source = args.source.open().await?;
    let namespace = args.namespace.resolve(source.cluster());
    let namespace = namespace.as_deref();
    let mut pool_like = PoolLikeKinds::default();
    let mut saved_queue = None;
    let loaded = match source.cluster() {
        Some(cluster) => tokio::join!(source.load(namespace), pool_like.discover(cluster)).0?,
        None => {
            let each = |_: Option<&_>, object: &_| {
                pool_like.offer(object);
                saved_queue = Queue::saved_in(object).or(saved_queue.take());
            };
            source.load_each(&[], each).await?
        }
    };
    let unguarded = pool_like.unguarded(loaded.policy.profiles());
    loaded.warn_of_gaps();

    let now = args.source.now();
    loaded.note_age(now);
    let mut found = inspect(&loaded.fleet, &loaded.policy, now);
    if let Some(namespace) = namespace {
        found.retain(|(facts, _)| ["", namespace].contains(&facts.id.namespace.as_str()));
    }
    for (facts, _) in &found {
        if let Some(cause) = &facts.unreadable {
            terminal::warn(format_args!(
                "{} was read only in part, as {cause}",
                facts.id
            ));
        }
    }
    let judge =
        |(facts, findings): &(&Facts, Vec<_>)| Judged::new(Subject::of(facts), findings.clone());
    let mut judged: Vec<_> = found.iter().map(judge).collect();
    args.source.address(&mut judged);
    let summary =
        || summary(&judged, namespace, loaded.narrowed_to.as_deref()) + &not_guarded(&unguarded);
    match args.output {
        AuditFormat::Table => terminal::print(&(findings_table(&judged) + &summary())),
        AuditFormat::Text => {
            terminal::print(&(results::text(&judged, Palette::detect()) + &summary()))
        }
        AuditFormat::Json => {
            let mut json = results::json(&judged);
            json["unguardedKinds"] = unguarded.as_slice().into();
            terminal::print_json(&json)
        }
        AuditFormat::Sarif => terminal::print_json(&results::sarif(&judged)),
        AuditFormat::Html => {
            let queue = read_queue(&source, &loaded, saved_queue).await;
            let status = FleetStatus::of(loaded.view(now), &queue, namespace, None);
            let findings = judged.iter().flat_map(|judged| &judged.findings);
            terminal::print(&page(&status, findings, now))
        }
    }?;
    Ok(results::outcome(&judged))
}

/// The worst first.
fn findings_table(judged: &[Judged]) -> String {
    let mut findings: Vec<_> = judged.iter().flat_map(|object| &object.findings).collect();
    if findings.is_empty() {
        return String::new();
    }
    findings.sort_by_key(|finding| !finding.denies());
    let row = |finding: &Finding| {
        let sentence = &finding.sentence();
        [finding.action.as_str(), finding.rule.id, sentence].map(str::to_owned)
    };
    table(["ACTION", "RULE", "FINDING"], findings.into_iter().map(row)) + "\n"
}

fn not_guarded(kinds: &[String]) -> String {
    if kinds.is_empty() {
        return String::new();
    }
    let lines: String = kinds.iter().map(|kind| format!("  {kind}\n")).collect();
    format!(
        "\nThese kinds look like pools and are not guarded. A profile in a GuardPolicy can add them:\n{lines}"
    )
}

/// Says where it looked, so that an empty namespace is not taken for a clean fleet.
fn summary(judged: &[Judged], asked: Option<&str>, narrowed_to: Option<&str>) -> String {
    let findings = judged.iter().map(|object| object.findings.len()).sum();
    let (findings, objects) = (count(findings, "finding"), count(judged.len(), "object"));
    let reach = match (asked, narrowed_to) {
        (Some(name), _) => format!(" of namespace {name}. -A scans every namespace"),
        (None, Some(name)) => format!(" of namespace {name}. The others are out of your reach"),
        (None, None) => String::new(),
    };
    format!("{findings} in {objects}{reach}.\n")
}
