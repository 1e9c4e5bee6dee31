//! `status`: what is upgrading, how far it is, and what is stuck.

mod page;
mod report;
pub mod selector;
mod tree;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tokio::time::Instant;

use super::flags::{NamespaceArgs, SourceArgs};
use super::source::pause_after;
use super::target::KindAndName;
use super::terminal::{self, Palette};
use super::{Outcome, yaml};
use crate::engine::decide::inspect;
use crate::engine::facts::Facts;
use crate::load::{Loaded, Loader, guard_namespace};
use crate::records::{self, Queue};
pub use page::page;
pub use report::{FleetStatus, StatusRow};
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
    /// Also write the board, an HTML page, to this file. With --watch, a browser keeps up with it
    #[arg(long, value_name = "FILE")]
    page: Option<PathBuf>,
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
    let (loaded, queue) = load(&loader, namespace).await?;
    loaded.warn_of_gaps();
    loaded.note_age(args.source.now());
    let mut frame = args.draw(&loaded, &queue, namespace)?;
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
        match load(&loader, namespace).await {
            Ok((loaded, queue)) => frame = args.draw(&loaded, &queue, namespace)?,
            Err(error) => terminal::warn(format_args!("{error:#}")),
        }
    }
    Ok(Outcome::Clear)
}

async fn load(loader: &Loader, namespace: Option<&str>) -> Result<(Loaded, Queue)> {
    let mut saved = None;
    let loaded = match loader.cluster() {
        Some(_) => loader.load(namespace).await?,
        None => {
            let each = |_: Option<&_>, object: &_| saved = Queue::saved_in(object).or(saved.take());
            loader.load_each(&[], each).await?
        }
    };
    let queue = read_queue(loader, &loaded, saved).await;
    Ok((loaded, queue))
}

/// The cluster's queue, or else the `saved` one. A reader who may not get it does without, and is
/// told so where a policy makes a queue likely.
pub async fn read_queue(loader: &Loader, loaded: &Loaded, saved: Option<Queue>) -> Queue {
    let Some(cluster) = loader.cluster() else {
        return saved.unwrap_or_default();
    };
    let namespace = guard_namespace(cluster).await;
    let queue = records::read(cluster, &namespace).await;
    queue.unwrap_or_else(|error| {
        if loaded.policy.paces() {
            terminal::warn(format_args!("queued clusters are not shown: {error:#}"));
        }
        Queue::default()
    })
}

/// By way of a second file, so that a browser never loads half a page. A link or a device is
/// written through, not replaced.
fn replace_file(path: &Path, text: &str) -> Result<()> {
    let draft = path.with_added_extension("new");
    let written = match path.symlink_metadata() {
        Ok(existing) if !existing.is_file() => std::fs::write(path, text),
        _ => std::fs::write(&draft, text).and_then(|()| std::fs::rename(&draft, path)),
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

impl Args {
    fn draw(&self, loaded: &Loaded, queue: &Queue, namespace: Option<&str>) -> Result<String> {
        let named = self
            .names
            .iter()
            .map(|name| name.find(&loaded.fleet, namespace));
        let named: HashSet<_> = named.map(|facts| Ok(&facts?.id)).collect::<Result<_>>()?;
        let is_chosen = |facts: &Facts| match &self.selector {
            Some(selector) => selector.matches(&facts.labels),
            None => named.contains(&facts.id),
        };
        let chooses = self.selector.is_some() || !named.is_empty();
        let view = loaded.view(self.source.now());
        let status = FleetStatus::of(view, queue, namespace, chooses.then_some(&is_chosen));
        if let Some(path) = &self.page {
            let mut found = inspect(view.fleet, view.policy, view.now);
            found.retain(|(facts, _)| {
                let is_near =
                    namespace.is_none_or(|name| ["", name].contains(&&*facts.id.namespace));
                is_near
                    && (!chooses
                        || is_chosen(facts)
                        || view.cluster_of(facts).is_some_and(is_chosen))
            });
            let findings = found.iter().flat_map(|(_, findings)| findings);
            replace_file(path, &page(&status, findings, view.now))?;
        }
        let layout = Layout {
            shows_all: self.all || !named.is_empty(),
            is_wide: self.output == StatusFormat::Wide,
            palette: Palette::detect(),
            now: view.now,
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
