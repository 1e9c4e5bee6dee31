//! `snapshot`: save the state that `--state` needs.

pub mod redact;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::flags::{self, SourceArgs};
use super::schemas::Schemas;
use super::{Outcome, terminal, yaml};
use crate::engine::policy::GuardPolicy;
use crate::engine::profile::{KindProfile, Role};
use crate::engine::schema::ApiType;
use crate::engine::topology::TopologyInput;
use crate::files;
use crate::load::Provenance;

/// Large, and read by no rule: a Node's images, a DaemonSet's pods, a requester's session.
const UNREAD_EVIDENCE: [(&str, &str); 3] = [
    ("status", "images"),
    ("spec", "template"),
    ("spec", "extra"),
];

#[derive(clap::Args)]
pub struct Args {
    /// Only this namespace, and what it depends on
    #[arg(short, long, value_parser = flags::namespace)]
    namespace: Option<String>,
    /// Every namespace, which is the default
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: SnapshotFormat,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SnapshotFormat {
    Yaml,
    Json,
}

pub async fn run(args: Args) -> Result<Outcome> {
    let source = args.source.open().await?;
    let namespace = args.namespace.as_deref().filter(|_| !args.all_namespaces);
    let mut list = List::new(args.output);
    let (mut schemas, mut edited_types) = (Schemas::default(), BTreeSet::new());
    let save = |kind: Option<&Arc<KindProfile>>, object: &Value| match kind {
        Some(kind) if is_wanted(kind, object, namespace) => {
            if !is_only_read(kind) {
                edited_types.insert(ApiType::of(object));
            }
            list.add(&saved(kind, object));
        }
        None if GuardPolicy::is(object) && args.source.policy.is_none() => {
            list.add(&saved_policy(object))
        }
        _ => schemas.offer(object),
    };
    let loaded = source.load_each(namespace.as_slice(), save).await?;
    loaded.warn_of_gaps();
    for policy in files::read_all(args.source.policy.as_slice())? {
        list.add(&saved_policy(&policy.value));
    }
    schemas.fetch(source.cluster(), &edited_types).await;
    for edited in &edited_types {
        schemas
            .definition(edited)
            .iter()
            .for_each(|object| list.add(object));
    }
    let taken_now = source.cluster().map(|cluster| Provenance {
        taken_at: args.source.now(),
        taken_from: cluster.server().to_owned(),
    });
    list.print(taken_now.or(loaded.provenance))?;
    Ok(Outcome::Clear)
}

fn saved_policy(policy: &Value) -> Value {
    let mut saved = policy.clone();
    saved["metadata"] = json!({"name": policy["metadata"]["name"]});
    saved
}

fn is_wanted(kind: &KindProfile, object: &Value, namespace: Option<&str>) -> bool {
    let is_shared = kind.cluster_scoped || matches!(kind.role, Role::Class | Role::Evidence);
    is_shared || namespace.is_none_or(|name| object["metadata"]["namespace"] == name)
}

/// Whether objects of the kind are so rarely applied that their writers and defaults do not matter.
fn is_only_read(kind: &KindProfile) -> bool {
    matches!(kind.role, Role::Machine | Role::Evidence)
}

fn saved(kind: &KindProfile, object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.remove("resourceVersion");
        if is_only_read(kind) {
            metadata.remove("managedFields");
        } else if let Some(Value::Array(writers)) = metadata.get_mut("managedFields") {
            writers.retain(|writer| writer["subresource"] != "status");
        }
    }
    for (section, field) in UNREAD_EVIDENCE {
        if let (Role::Evidence, Some(Value::Object(section))) = (kind.role, object.get_mut(section))
        {
            section.remove(field);
        }
    }
    let class = (kind.role == Role::Class).then(|| object.clone());
    redact::redact(kind, &mut object);
    class
        .iter()
        .for_each(|class| TopologyInput::note_reads(class, &mut object));
    object
}

/// Items as text, which is far smaller than as values, in an order that makes snapshots comparable.
struct List {
    format: SnapshotFormat,
    items: BTreeMap<[String; 4], Result<String>>,
}

impl List {
    fn new(format: SnapshotFormat) -> Self {
        let items = BTreeMap::new();
        Self { format, items }
    }

    fn add(&mut self, object: &Value) {
        let metadata = &object["metadata"];
        let key = [
            &metadata["namespace"],
            &object["kind"],
            &object["apiVersion"],
            &metadata["name"],
        ];
        let text = match self.format {
            SnapshotFormat::Yaml => yaml::to_string(&json!([object])),
            SnapshotFormat::Json => Ok(object.to_string()),
        };
        self.items.insert(key.map(Value::to_string), text);
    }

    fn print(self, provenance: Option<Provenance>) -> Result<()> {
        let mut head = json!({"apiVersion": "v1", "kind": "List"});
        if let Some(provenance) = provenance {
            head["metadata"] = provenance.list_metadata();
        }
        let items = self.items.into_values().collect::<Result<Vec<_>>>()?;
        let (head, joint, tail) = match self.format {
            SnapshotFormat::Yaml if items.is_empty() => {
                (yaml::to_string(&head)? + "items: []\n", "", "")
            }
            SnapshotFormat::Yaml => (yaml::to_string(&head)? + "items:\n", "", ""),
            SnapshotFormat::Json => {
                let mut head = head.to_string();
                head.pop();
                (head + r#","items":["#, ",\n", "]}\n")
            }
        };
        terminal::print(&head)?;
        for (index, item) in items.iter().enumerate() {
            terminal::print(&[if index == 0 { "" } else { joint }, item].concat())?;
        }
        terminal::print(tail)
    }
}
