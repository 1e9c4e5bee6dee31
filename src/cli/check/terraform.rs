//! `check --terraform-plan`: the ROSA machine pools that a plan would change.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;

use crate::adapters::rosa::{DescribedPool, RESOURCE_TYPE, planned_pools};
use crate::cli::flags::SourceArgs;
use crate::cli::results::{Judged, Subject};
use crate::cli::terminal;
use crate::engine::decide::Verdict;
use crate::engine::model::text::count;
use crate::files;
use crate::load::policy_without_cluster;

#[derive(clap::Args)]
pub struct PlanArgs {
    /// Judge the ROSA machine pools in the output of `terraform show -json PLAN`; - is standard input
    #[arg(long, value_name = "FILE", group = "input",
          conflicts_with_all = ["filename", "kustomize", "delete", "base", "base_ref", "state", "kubeconfig", "context"])]
    pub terraform_plan: Option<PathBuf>,
    /// With a plan: the output of `rosa describe machinepool -o json`, for upgrades begun elsewhere
    #[arg(long, value_name = "FILE", requires = "terraform_plan", conflicts_with_all = ["filename", "kustomize", "delete"])]
    rosa_pool: Vec<PathBuf>,
    /// With a plan: turn its denials into warnings, for this reason
    #[arg(long = "override", value_name = "REASON", requires = "terraform_plan", conflicts_with_all = ["filename", "kustomize", "delete"],
          value_parser = NonEmptyStringValueParser::new())]
    reason: Option<String>,
}

pub fn judge(path: &Path, args: &PlanArgs, source: &SourceArgs) -> Result<Vec<Judged>> {
    let (policy, now) = (
        policy_without_cluster(source.policy.as_deref())?,
        source.now(),
    );
    let mut described = Vec::new();
    for path in &args.rosa_pool {
        let pool = DescribedPool::read(files::read_value(path)?, now);
        described.extend(pool.with_context(|| path.display().to_string())?);
    }
    let plan =
        files::read_value(path).context("expected the output of `terraform show -json PLAN`")?;
    let pools = planned_pools(&plan, &described).with_context(|| path.display().to_string())?;

    let mut results = Vec::new();
    for pool in pools {
        let mut findings = Vec::new();
        if let Some(edit) = &pool.edit {
            if !described.is_empty() && !pool.is_described {
                terminal::warn(format_args!(
                    "no --rosa-pool describes {}, so only the plan speaks for it",
                    pool.address
                ));
            }
            for field in edit.unknown_fixed_fields() {
                terminal::warn(format_args!(
                    "{}: {field} is not known until the apply, which fails if it changes",
                    pool.address
                ));
            }
            findings = edit.judge(&policy, now, args.reason.as_deref())?;
        }
        let object = Subject {
            api_version: String::new(),
            kind: RESOURCE_TYPE.to_owned(),
            namespace: String::new(),
            name: pool.address,
        };
        results.push(Judged::new(object, findings));
    }
    Ok(results)
}

pub fn summary(results: &[Judged]) -> String {
    let tally = |verdict| {
        results
            .iter()
            .filter(|judged| judged.verdict() == verdict)
            .count()
    };
    let [denied, warned, allowed] = [Verdict::Deny, Verdict::Warn, Verdict::Allow].map(tally);
    let pools = count(results.len(), "ROSA machine pool");
    format!("{pools} judged: {denied} denied, {warned} with warnings, {allowed} allowed.\n")
}
