//! `manifests`: what has to be installed for the guard to see the profiles' kinds.

use std::path::PathBuf;

use super::{Outcome, terminal};
use crate::engine::policy::{Mode, PolicySet};
use crate::install::{policy_crd, reader_role, webhook_configurations};
use crate::load::read_policies;

const HEADER: &str =
    "# Written by `upgrade-guard manifests`. Change the profiles, not this file.\n";

#[derive(clap::Args)]
pub struct Args {
    /// Add the kinds and controllers of these GuardPolicies' profiles to the built-in ones
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

pub async fn run(args: Args) -> anyhow::Result<Outcome> {
    let policies = args.policy.as_deref().map(read_policies).transpose()?;
    let policy = PolicySet::new(Mode::Enforce, policies.unwrap_or_default());
    let [validating, mutating] = webhook_configurations(policy.profiles());
    let objects = [
        validating,
        mutating,
        reader_role(policy.profiles()),
        policy_crd(),
    ];
    let documents = objects.iter().map(serde_saphyr::to_string);
    let documents = documents.collect::<Result<Vec<_>, _>>()?;
    terminal::print(&format!("{HEADER}{}", documents.join("---\n")))?;
    Ok(Outcome::Clear)
}
