//! `status`: what is upgrading, how far it is, and what is stuck.

mod report;
mod tree;

use anyhow::Result;
use tokio::time::Instant;

use super::Outcome;
use super::flags::{NamespaceArgs, SourceArgs};
use super::source::{Loaded, pause_after};
use super::terminal::{self, Palette};
use report::Report;
pub use report::Row;
pub use tree::seconds_text;

#[derive(clap::Args)]
pub struct Args {
    /// Keep looking, and redraw
    #[arg(short, long, conflicts_with_all = ["state", "now"])]
    watch: bool,
    /// Output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    namespace: NamespaceArgs,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub async fn run(args: Args) -> Result<Outcome> {
    let source = args.source.open().await?;
    let namespace = args.namespace.resolve(source.cluster());
    let namespace = namespace.as_deref();
    let draw = |loaded: &Loaded| -> Result<String> {
        let report = Report::of(loaded.view(args.source.now()), namespace);
        Ok(match args.output {
            Format::Text => tree::draw(&report, namespace, Palette::detect()),
            Format::Json => serde_json::to_string_pretty(&report)? + "\n",
        })
    };

    let mut began = Instant::now();
    let loaded = source.load(namespace).await?;
    loaded.warn_of_gaps();
    let mut frame = draw(&loaded)?;
    if !args.watch {
        terminal::print(&frame)?;
        return Ok(Outcome::Clear);
    }
    let start = match args.output {
        Format::Text if terminal::is_interactive() => terminal::CLEAR_SCREEN,
        Format::Text => "\n",
        Format::Json => "",
    };
    let mut shown = String::new();
    while frame == shown || terminal::print_while_read(&format!("{start}{frame}"))? {
        shown.clone_from(&frame);
        pause_after(began).await;
        began = Instant::now();
        // The upgrade that is being watched may restart the API server.
        match source.load(namespace).await {
            Ok(loaded) => frame = draw(&loaded)?,
            Err(error) => terminal::warn(format_args!("{error:#}")),
        }
    }
    Ok(Outcome::Clear)
}
