//! `rotate`: turn a refused template edit into a new template, and patches that point to it.

mod plan;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::edits::EditArgs;
use super::results::Subject;
use super::{Outcome, terminal, yaml};
use crate::engine::model::text::{printable, shell_quote};
use plan::{Plan, Repointing};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    edits: EditArgs,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The new templates, with the patches in comments
    Yaml,
    /// A script of kubectl commands that does it all
    Sh,
    /// The new templates and the patches, for other tools
    Json,
}

pub async fn run(args: Args) -> Result<Outcome> {
    let mut edits = args.edits.read(&[]).await?;
    terminal::fail_with(std::mem::take(&mut edits.rest.errors))?;
    let plan = Plan::of(&edits, args.edits.source.now())?;
    for remark in plan.clones.iter().chain(&plan.cautions) {
        terminal::warn(remark);
    }
    if plan.templates.is_empty() && plan.clones.is_empty() {
        bail!("nothing to rotate: no manifest changes the spec of a stored template");
    }
    let kubectl = format!("kubectl{}", args.edits.source.connection_flags());
    match args.output {
        Format::Json => terminal::print_json(&as_json(&plan))?,
        _ if plan.templates.is_empty() => {}
        Format::Yaml => terminal::print(&as_yaml(&plan, &kubectl)?)?,
        Format::Sh => terminal::print(&as_script(&plan, &kubectl)?)?,
    }
    Ok(if plan.clones.is_empty() {
        Outcome::Clear
    } else {
        Outcome::Refused
    })
}

fn as_json(plan: &Plan) -> Value {
    let patch = |it: &Repointing| json!({"object": it.user, "patch": it.patch});
    let patches: Value = plan.repointings.iter().map(patch).collect();
    json!({"templates": plan.templates, "patches": patches})
}

fn as_yaml(plan: &Plan, kubectl: &str) -> Result<String> {
    let mut text = documents(plan)?;
    text.push_str(match plan.repointings.len() {
        0 => "\n# Nothing names the old template, so there is nothing to patch.\n",
        _ => "\n# Create the above, then make these edits in Git or run them. Each replaces machines.\n",
    });
    let comment = |it| format!("# {}\n", printable(&patch_command(it, kubectl)));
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
            .map(|it| patch_command(it, kubectl) + "\n"),
    );
    Ok(text)
}

fn documents(plan: &Plan) -> Result<String> {
    let documents: Result<Vec<_>> = plan.templates.iter().map(yaml::to_string).collect();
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
