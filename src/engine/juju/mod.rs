//! May this Juju model be migrated?

mod prechecks;
mod status;

use std::cmp::Reverse;

use prechecks::{Fault, FaultKind};
use status::Model;
pub use status::Report;

use crate::engine::decide::Finding;
use crate::engine::model::Version;
use crate::engine::model::text::{list, shell_quote, shorten};
use crate::engine::rules::{
    Action, Rule, migration_in_progress, unhealthy_nodes, version_downgrade, version_skew,
    version_skip,
};

/// The oldest model that a 3.x controller takes.
const FLOOR_FOR_3: &str = "2.9.43";
const PRECHECKS_FAIL: &str = "the migration would fail its prechecks";

/// The versions of the controllers, which a model's status does not give.
pub struct Controllers<'a> {
    pub source: Option<&'a Version>,
    pub target: Option<&'a Version>,
}

#[derive(Debug, thiserror::Error)]
#[error("model.version is {0:?}, which cannot be compared with the target controller's version")]
pub struct UnknownVersion(String);

pub fn judge(report: &Report, controllers: &Controllers) -> Result<Vec<Finding>, UnknownVersion> {
    let model = &report.model;
    let mut findings = Vec::from_iter(migration(model));
    findings.extend(agents(report));
    if let Some(target) = controllers.target {
        let runs = version(&model.version).ok_or_else(|| UnknownVersion(model.version.clone()))?;
        findings.extend(target_against_model(model, &runs, target));
        findings.extend(
            controllers
                .source
                .and_then(|source| target_against_source(source, target)),
        );
    }
    findings.sort_by_key(|finding| Reverse(finding.action));
    Ok(findings)
}

/// Reads a Juju version, which may end in a build number: `3.6.4.1`.
pub fn version(text: &str) -> Option<Version> {
    Version::parse(text).or_else(|| Version::parse(text.rsplit_once('.')?.0))
}

/// The message stays after an abort, so only `busy` says that a migration is under way.
fn migration(model: &Model) -> Option<Finding> {
    let status = &model.model_status;
    let message = status.message.strip_prefix("migrating:")?.trim_start();
    let (name, rule) = (short(&model.name), &migration_in_progress::RULE);
    let aborted = message.starts_with("aborted");
    let mut finding = match (status.current == "busy", aborted) {
        (true, false) => Finding::new(rule, format!("Juju model {name} is being migrated"))
            .refusal("nothing else may start yet"),
        (true, true) => {
            let situation = format!("Juju model {name} is rolling back an aborted migration");
            Finding::new(rule, situation).refusal("nothing else may start yet")
        }
        (false, true) => Finding::new(
            rule,
            format!("The last migration of Juju model {name} was aborted"),
        )
        .warns("it is over, but its cause may not be"),
        (false, false) => return None,
    };
    finding = finding.detail("Juju says", short(message));
    if !status.since.is_empty() {
        finding = finding.detail("Since", short(&status.since));
    }
    if aborted && message.contains("agents") {
        finding = finding
            .detail(
                "Why",
                "only the source controller's log names the agents that failed",
            )
            .detail("List them", debug_log(&model.controller));
    }
    Some(finding)
}

/// The migration's worker logs to the controller's own model, in lines that hold `agents failed`.
fn debug_log(controller: &str) -> String {
    let model = match controller {
        "" => "controller".to_owned(),
        name => format!("{}:controller", short(name)),
    };
    let model = shell_quote(&model);
    format!("juju debug-log -m {model} --replay --no-tail | grep 'agents failed'")
}

fn agents(report: &Report) -> Vec<Finding> {
    let faults = prechecks::faults(report);
    let name = short(&report.model.name);
    let about = |kind, rule: &'static Rule, what: &str| {
        let faults: Vec<&Fault> = faults.iter().filter(|it| it.kind == kind).collect();
        let verb = if faults.len() == 1 { "is" } else { "are" };
        let culprits = list(faults.iter().map(|it| &it.subject), 3);
        let finding = Finding::new(
            rule,
            format!("In Juju model {name}, {culprits} {verb} {what}"),
        );
        let add = |finding: Finding, fault: &&Fault| {
            finding.detail("Culprit", format!("{}: {}", fault.subject, fault.reason))
        };
        (!faults.is_empty()).then(|| faults.iter().fold(finding, add))
    };
    let other_version = format!(
        "not at the model's version, {}",
        short(&report.model.version)
    );
    [
        about(FaultKind::Unhealthy, &unhealthy_nodes::RULE, "not healthy").map(|finding| {
            let remedy = "bring each one back, or remove it from the model";
            finding
                .action(Action::Deny)
                .refusal(PRECHECKS_FAIL)
                .detail("Next", remedy)
        }),
        about(FaultKind::OtherVersion, &version_skew::RULE, &other_version).map(|finding| {
            let remedy = "let the model's upgrade finish, and restart any agent that missed it";
            finding.refusal(PRECHECKS_FAIL).detail("Next", remedy)
        }),
        about(
            FaultKind::FailedWorkload,
            &unhealthy_nodes::RULE,
            "in error",
        )
        .map(|finding| finding.warns("the prechecks allow that, but migrating will not fix it")),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn target_against_model(model: &Model, runs: &Version, target: &Version) -> Option<Finding> {
    let state = format!("Juju model {} runs {runs}", short(&model.name));
    if target < runs {
        let rule = &version_downgrade::RULE;
        return Some(match target.is_met_by(runs) {
            true => Finding::new(rule, format!("{state}, and {target} names no patch"))
                .warns(format!("the target controller must run {runs} or later")),
            false => Finding::new(
                rule,
                format!("{state}, and the target controller only {target}"),
            )
            .refusal(PRECHECKS_FAIL)
            .detail(
                "Next",
                format!("upgrade the target controller to {runs} or later"),
            ),
        });
    }
    if target.major() == runs.major() {
        return None;
    }
    let finding = Finding::new(
        &version_skip::RULE,
        format!("{state}, and the target controller {target}"),
    );
    if version(FLOOR_FOR_3).is_some_and(|floor| *runs < floor) {
        let remedy = format!("upgrade the model to {FLOOR_FOR_3} or later first");
        return Some(finding.refusal(PRECHECKS_FAIL).detail("Next", remedy));
    }
    (target.major() > 3)
        .then(|| finding.warns("check the oldest model version that this release takes"))
}

/// Between controllers, Juju compares only major and minor.
fn target_against_source(source: &Version, target: &Version) -> Option<Finding> {
    let line = |version: &Version| (version.major(), version.minor());
    (line(target) < line(source)).then(|| {
        let situation =
            format!("The source controller runs {source}, and the target only {target}");
        let remedy = format!(
            "upgrade the target controller to {} or later",
            source.minor_after(0)
        );
        Finding::new(&version_downgrade::RULE, situation)
            .refusal(PRECHECKS_FAIL)
            .detail("Next", remedy)
    })
}

/// Text from the status, where charms can write at any length.
fn short(text: &str) -> String {
    shorten(text, 200).into_owned()
}
