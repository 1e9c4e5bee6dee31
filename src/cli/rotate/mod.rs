//! `rotate`: turn an edit of a template or class into a new one, and patches that point to it.

mod plan;
mod successor;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::edits::{EditArgs, Edits};
use super::results::Subject;
use super::status::selector::LabelQuery;
use super::{Outcome, terminal, yaml};
use crate::engine::facts::Relation;
use crate::engine::model::ObjectId;
use crate::engine::model::text::{printable, shell_quote};
use crate::engine::profile::{KindProfile, Role};
use plan::{Plan, Repointing};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    edits: EditArgs,
    /// Move only the clusters or pools with these labels, such as wave=1
    #[arg(short = 'l', long, value_name = "SELECTOR")]
    selector: Option<LabelQuery>,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: RotateFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RotateFormat {
    /// The new objects, with the patches in comments
    Yaml,
    /// A script of kubectl commands that does it all
    Sh,
    /// The new objects and the patches, for other tools
    Json,
}

pub async fn run(args: Args) -> Result<Outcome> {
    let mut edits = args.edits.read(&[], None).await?;
    terminal::fail_with(std::mem::take(&mut edits.rest.errors))?;
    if args.selector.is_some()
        || edits
            .manifests
            .iter()
            .any(|manifest| manifest.kind.role == Role::Class)
    {
        read_clusters(&mut edits).await?;
    }
    let plan = Plan::of(&edits, args.selector.as_ref(), args.edits.source.now())?;
    for remark in plan.clones.iter().chain(&plan.cautions) {
        terminal::warn(remark);
    }
    let makes_nothing = plan.templates.is_empty() && plan.classes.is_empty();
    if makes_nothing && plan.clones.is_empty() {
        bail!("nothing to rotate: no manifest changes the spec of a stored template or class");
    }
    if args.selector.is_some() && !makes_nothing && plan.repointings.is_empty() {
        terminal::warn("nothing that still names the old template or class has these labels");
    }
    let kubectl = format!("kubectl{}", args.edits.source.connection_flags());
    match args.output {
        RotateFormat::Json => terminal::print_json(&as_json(&plan))?,
        _ if makes_nothing => {}
        RotateFormat::Yaml => terminal::print(&as_yaml(&plan, &kubectl)?)?,
        RotateFormat::Sh => terminal::print(&as_script(&plan, &kubectl)?)?,
    }
    Ok(if plan.clones.is_empty() {
        Outcome::Clear
    } else {
        Outcome::Refused
    })
}

/// Reads the clusters that have a class again, whole. Other commands keep only their facts.
async fn read_clusters(edits: &mut Edits) -> Result<()> {
    let of_class = edits
        .loaded
        .fleet
        .iter()
        .filter(|facts| facts.link(&Relation::Class).is_some());
    let mut unread: BTreeSet<_> = of_class.map(|cluster| &cluster.id).collect();
    let mut namespaces: Vec<_> = unread.iter().map(|id| id.namespace.as_str()).collect();
    namespaces.dedup();
    let keep = |kind: Option<&Arc<KindProfile>>, object: &Value| {
        if let Some(id) = kind.and_then(|kind| unread.take(&ObjectId::of(kind, object))) {
            edits
                .stored
                .objects
                .entry(id.clone())
                .or_insert_with(|| object.clone());
        }
    };
    if !namespaces.is_empty() {
        edits.loader.load_each(&namespaces, keep).await?;
    }
    match unread.first() {
        Some(id) => {
            bail!("{id} could not be read a second time; if the state is a pipe, save it to a file")
        }
        None => Ok(()),
    }
}

fn as_json(plan: &Plan) -> Value {
    let patch =
        |repointing: &Repointing| json!({"object": repointing.user, "patch": repointing.patch});
    let patches: Value = plan.repointings.iter().map(patch).collect();
    let mut json = json!({"templates": plan.templates, "patches": patches});
    if !plan.classes.is_empty() {
        json["classes"] = json!(plan.classes);
    }
    json
}

fn as_yaml(plan: &Plan, kubectl: &str) -> Result<String> {
    let mut text = documents(plan)?;
    text.push_str(match plan.repointings.len() {
        0 => "\n# There is nothing to point at the above.\n",
        _ => "\n# Create the above, then make these edits in Git or run them. Each replaces machines.\n",
    });
    let comment = |repointing| format!("# {}\n", printable(&patch_command(repointing, kubectl)));
    text.extend(plan.repointings.iter().map(comment));
    Ok(text)
}

fn as_script(plan: &Plan, kubectl: &str) -> Result<String> {
    // No line of a YAML mapping is a bare word, so no value can end the here-document.
    let templates = documents(plan)?;
    let mut text = format!("set -e\n{kubectl} apply -f - <<'TEMPLATES'\n{templates}TEMPLATES\n");
    text.extend(
        plan.repointings
            .iter()
            .map(|repointing| patch_command(repointing, kubectl) + "\n"),
    );
    Ok(text)
}

fn documents(plan: &Plan) -> Result<String> {
    let documents: Result<Vec<_>> = plan
        .templates
        .iter()
        .chain(&plan.classes)
        .map(yaml::to_string)
        .collect();
    Ok(documents?.join("---\n"))
}

/// The object is named with its API version, since the patch's paths hold only in that one.
fn patch_command(Repointing { user, patch }: &Repointing, kubectl: &str) -> String {
    let Subject {
        api_version,
        kind,
        namespace,
        name,
    } = user;
    let (group, version) = api_version.split_once('/').unwrap_or_default();
    let target = format!("{}.{version}.{group}/{name}", kind.to_ascii_lowercase());
    let (target, patch) = (shell_quote(&target), patch.to_string());
    let namespace = match namespace.as_str() {
        "" => String::new(),
        namespace => format!(" -n {}", shell_quote(namespace)),
    };
    format!(
        "{kubectl} patch {target}{namespace} --type=json -p {}",
        shell_quote(&patch)
    )
}
