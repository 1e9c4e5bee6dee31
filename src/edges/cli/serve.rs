//! `serve`: the admission webhook.

use super::{Outcome, flags};
use crate::edges::serve;

#[derive(clap::Args)]
#[command(mut_arg("namespace", |arg| arg.value_parser(flags::namespace)))]
pub struct Args {
    #[command(flatten)]
    options: Box<serve::Options>,
}

pub async fn run(args: Args) -> anyhow::Result<Outcome> {
    serve::run(*args.options).await?;
    Ok(Outcome::Clear)
}
