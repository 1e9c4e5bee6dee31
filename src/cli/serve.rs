//! `serve`: the admission webhook.

use super::Outcome;
use crate::webhook::serve;

#[derive(clap::Args)]

pub struct Args {
    #[command(flatten)]
    options: Box<serve::Options>,
}

pub async fn run(args: Args) -> anyhow::Result<Outcome> {
    serve::run(*args.options).await?;
    Ok(Outcome::Clear)
}
