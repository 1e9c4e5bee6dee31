//! `facts`: what a profile reads from an object, so that its author can see why a rule is silent.

use std::sync::Arc;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Outcome;
use super::flags::{NamespaceArgs, SourceArgs};
use super::results::Subject;
use super::table::table;
use super::target::KindAndName;
use super::terminal;
use crate::engine::change::is_secret;
use crate::engine::facts::{Facts, Relation};
use crate::engine::findings::activity;
use crate::engine::fleet::View;
use crate::engine::model::text::{count, list, printable, shorten};
use crate::engine::profile::{FieldPath, KindProfile, PathUse, Paths, Role, Source, WrittenKey};

const LONGEST_CELL: usize = 70;

#[derive(clap::Args)]
pub struct Args {
    /// The object, such as machinedeployment/workers
    #[arg(value_name = "KIND/NAME")]
    target: KindAndName,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: FactsFormat,
    #[command(flatten)]
    namespace: NamespaceArgs,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FactsFormat {
    Text,
    Json,
}

/// What one path or expression of a profile gives.
#[derive(Serialize)]
struct KeyReading {
    key: String,
    gives: String,
    from: String,
}

pub async fn run(args: Args) -> Result<Outcome> {
    let source = args.source.open().await?;
    let namespace = args.namespace.resolve(source.cluster());
    let mut named = std::collections::BTreeMap::new();
    let keep = |kind: Option<&Arc<KindProfile>>, object: &Value| {
        let facts = kind
            .filter(|kind| kind.role != Role::Evidence)
            .map(|kind| Facts::read(kind, object));
        if let Some(facts) = facts.filter(|facts| args.target.is(facts, namespace.as_deref())) {
            named.insert(facts.id.clone(), (facts, object.clone()));
        }
    };
    let loaded = source
        .load_each(namespace.as_deref().as_slice(), keep)
        .await?;
    loaded.warn_of_gaps();
    if named.is_empty() {
        let place = namespace.map(|name| format!(" in namespace {name}"));
        bail!(
            "there is no {}{}, or no profile has its group and kind",
            args.target,
            place.unwrap_or_default()
        );
    }
    let view = loaded.view(args.source.now());
    let mut results = Vec::new();
    for (facts, object) in named.values() {
        let (summary, readings) = (summary(facts, &view), readings(&facts.kind, object));
        if let FactsFormat::Text = args.output {
            let cells = |reading: &KeyReading| {
                [&reading.key, &reading.gives, &reading.from]
                    .map(|cell| shorten(&printable(cell), LONGEST_CELL).to_string())
            };
            let lines: String = summary
                .iter()
                .map(|line| format!("{}\n", printable(line)))
                .collect();
            terminal::print(&format!(
                "{lines}\n{}",
                table(["KEY", "GIVES", "FROM"], readings.iter().map(cells))
            ))?;
        }
        results.push(json!({"object": Subject::of(facts), "summary": summary, "keys": readings}));
    }
    if let FactsFormat::Json = args.output {
        terminal::print_json(&json!({"results": results}))?;
    }
    Ok(Outcome::Clear)
}

/// What the guard makes of the object, a sentence to a line.
fn summary(facts: &Facts, view: &View) -> Vec<String> {
    let owning_group = view.owning_group(facts);
    let mut lines = vec![match owning_group.machine_group() {
        Some(_) if owning_group.id == facts.id => {
            format!("{}.", activity::situation(&view.state(facts)))
        }
        Some(_) => format!(
            "{} is judged as a part: {}.",
            facts.id,
            activity::situation(&view.state(owning_group))
        ),
        None => format!(
            "{} is named by {}.",
            facts.id,
            count(view.referrers(&facts.id).count(), "object")
        ),
    }];
    lines.extend(
        view.cluster_of(facts)
            .filter(|cluster| cluster.id != facts.id)
            .map(|cluster| format!("It belongs to {}.", cluster.id)),
    );
    let is_missing = |(relation, id): &&(Relation, _)| match relation {
        Relation::Alias => false,
        Relation::Cluster => view.cluster_of(facts).is_none(),
        _ => view.get(id).is_none(),
    };
    let missing = facts.links.iter().filter(is_missing);
    lines.extend(missing.map(|(_, id)| format!("It links to {id}, which was not found.")));
    let notes = [
        (
            facts.marked.foreign,
            "Another operator runs it, so no edit is judged.",
        ),
        (
            facts.marked.deleting,
            "It is being deleted, so no edit is judged.",
        ),
        (
            facts.marked.generated,
            "It is generated, so a ServiceAccount's edit is not judged.",
        ),
    ];
    lines.extend(
        notes
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, note)| note.to_owned()),
    );
    lines.extend(
        facts
            .unreadable
            .iter()
            .map(|cause| format!("No edit is judged, as {cause}.")),
    );
    lines
}

fn readings(kind: &KindProfile, object: &Value) -> Vec<KeyReading> {
    let written = serde_json::from_str(&kind.written).unwrap_or_default();
    let mut readings = Vec::new();
    for key in WrittenKey::all_in(&written) {
        let Some(usage) = key.usage().filter(|usage| *usage != PathUse::Entry) else {
            continue;
        };
        for (place, written) in key.alternatives() {
            let from = written
                .as_str()
                .or(written["cel"].as_str())
                .unwrap_or_default();
            readings.push(KeyReading {
                key: place,
                gives: gives(kind, usage, written, object)
                    .unwrap_or_else(|cause| format!("an error: {cause}")),
                from: from.split_whitespace().collect::<Vec<_>>().join(" "),
            });
        }
    }
    readings
}

fn gives(
    kind: &KindProfile,
    usage: PathUse,
    written: &Value,
    object: &Value,
) -> Result<String, String> {
    let source = Source::deserialize(written).map_err(|error| error.to_string())?;
    let found: Vec<String> = match (usage, written.as_str().map(Paths::parse).transpose()?) {
        (PathUse::Condition, _) => return Ok(source.holds(object)?.to_string()),
        (PathUse::Values, Some(paths)) => (paths.locate(object).iter())
            .map(|(place, value)| shown(kind, place, value))
            .collect(),
        (_, Some(paths)) => (paths.locate(object).iter())
            .map(|(place, _)| place.to_string())
            .collect(),
        (_, None) => (source.values(object)?.iter())
            .map(|value| shown(kind, &FieldPath::default(), value))
            .collect(),
    };
    Ok(if found.is_empty() {
        "nothing".into()
    } else {
        list(found, 3)
    })
}

fn shown(kind: &KindProfile, place: &FieldPath, value: &Value) -> String {
    match (value, value["type"].as_str()) {
        _ if is_secret(kind, place, value) => "(hidden)".into(),
        (_, Some(condition)) => format!("the condition {condition}"),
        (Value::Object(_), _) => "a map".into(),
        (Value::Array(entries), _) => format!("a list of {}", entries.len()),
        _ => value.to_string(),
    }
}
