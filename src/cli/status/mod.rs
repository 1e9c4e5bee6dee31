//! `status`: what is upgrading, how far it is, and what is stuck.

mod report;
pub mod selector;
mod tree;

use std::collections::HashSet;

use anyhow::Result;
use tokio::time::Instant;

use super::flags::{NamespaceArgs, SourceArgs};
use super::source::pause_after;
use super::target::KindAndName;
use super::terminal::{self, Palette};
use super::{Outcome, yaml};
use crate::engine::facts::Facts;
use crate::load::Loaded;
use report::FleetStatus;
pub use report::StatusRow;
use selector::LabelQuery;
use tree::Layout;
pub use tree::seconds_text;

#[derive(clap::Args)]
pub struct Args {
    /// Only these clusters, control planes or pools, such as cluster/prod
    #[arg(value_name = "KIND/NAME")]
    names: Vec<KindAndName>,
    /// Only those with these labels, such as env=prod
    #[arg(short = 'l', long, value_name = "SELECTOR", conflicts_with = "names")]
    selector: Option<LabelQuery>,
    /// List what has settled too, however long that gets
    #[arg(long)]
    all: bool,
    /// Keep looking, and redraw
    #[arg(short, long, conflicts_with_all = ["state", "now"])]
    watch: bool,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: StatusFormat,
    #[command(flatten)]
    namespace: NamespaceArgs,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum StatusFormat {
    Text,
    Wide,
    Json,
    Yaml,
}

pub async fn run(args: Args) -> Result<Outcome> {
    let loader = args.source.open().await?;
    let namespace = args.namespace.resolve(loader.cluster());
    let namespace = namespace.as_deref();

    let mut began = Instant::now();
    let loaded = loader.load(namespace).await?;
    loaded.warn_of_gaps();
    loaded.note_age(args.source.now());
    let mut frame = args.draw(&loaded, namespace)?;
    if !args.watch {
        terminal::print(&frame)?;
        return Ok(Outcome::Clear);
    }
    drop(loaded);
    let start = match args.output {
        StatusFormat::Json => "",
        StatusFormat::Yaml => "---\n",
        _ if terminal::is_interactive() => terminal::CLEAR_SCREEN,
        _ => "\n",
    };
    let mut shown = String::new();
    while frame == shown || terminal::print_while_read(&format!("{start}{frame}"))? {
        shown.clone_from(&frame);
        pause_after(began).await;
        began = Instant::now();
        // The upgrade that is being watched may restart the API server.
        match loader.load(namespace).await {
            Ok(loaded) => frame = args.draw(&loaded, namespace)?,
            Err(error) => terminal::warn(format_args!("{error:#}")),
        }
    }
    Ok(Outcome::Clear)
}

impl Args {
    fn draw(&self, loaded: &Loaded, namespace: Option<&str>) -> Result<String> {
        let named = self
            .names
            .iter()
            .map(|it| it.find(&loaded.fleet, namespace));
        let named: HashSet<_> = named.map(|it| Ok(&it?.id)).collect::<Result<_>>()?;
        let is_chosen = |facts: &Facts| match &self.selector {
            Some(selector) => selector.matches(&facts.labels),
            None => named.is_empty() || named.contains(&facts.id),
        };
        let status = FleetStatus::of(loaded.view(self.source.now()), namespace, is_chosen);
        let layout = Layout {
            shows_all: self.all || !named.is_empty(),
            is_wide: self.output == StatusFormat::Wide,
            palette: Palette::detect(),
        };
        let labelled = self.selector.as_ref().map_or("", |_| " with these labels");
        Ok(match (self.output, namespace) {
            (StatusFormat::Json, _) => serde_json::to_string_pretty(&status)? + "\n",
            (StatusFormat::Yaml, _) => yaml::to_string(&serde_json::to_value(&status)?)?,
            (_, None) => layout.draw(&status, &format!("No clusters or pools{labelled}.\n")),
            (_, Some(name)) => layout.draw(
                &status,
                &format!("No clusters or pools{labelled} in namespace {name}. -A looks in all.\n"),
            ),
        })
    }
}
