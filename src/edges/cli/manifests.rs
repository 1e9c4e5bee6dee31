use super::Outcome;

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> anyhow::Result<Outcome> {
    anyhow::bail!("manifests is not built yet")
}
