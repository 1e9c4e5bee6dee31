//! Whether the target controller takes this model.

use std::fmt;

use super::status::ModelReport;
use super::{PRECHECKS_FAIL, short};
use crate::engine::findings::Finding;
use crate::engine::model::Version;
use crate::engine::model::text::{list, shell_quote};
use crate::engine::rules::{version_downgrade, version_skew, version_skip};

/// The oldest model that a controller of each major takes.
const FLOORS: [(u32, &str); 2] = [(3, "2.9.43"), (4, "3.1.0")];
/// The first release that runs no charm from the old Charm Store.
const WITHOUT_CHARM_STORE: (u32, u32) = (3, 1);

/// A Juju version, which may end in a build number: `3.6.4.1`. Juju compares that too.
#[derive(Clone, PartialEq, PartialOrd)]
pub struct JujuVersion {
    pub release: Version,
    build: u32,
}

impl JujuVersion {
    pub fn parse(text: &str) -> Option<Self> {
        let with_build = || {
            let (release, build) = text.trim().rsplit_once('.')?;
            Some((Version::parse(release)?, build.parse().ok()?))
        };
        let plain = Version::parse(text).map(|release| (release, 0));
        let (release, build) = plain.or_else(with_build)?;
        Some(Self { release, build })
    }

    fn line(&self) -> (u32, u32) {
        (self.release.major(), self.release.minor())
    }
}

impl fmt::Display for JujuVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.build {
            0 => write!(f, "{}", self.release),
            build => write!(f, "{}.{build}", self.release),
        }
    }
}

pub fn against_model(name: &str, runs: &JujuVersion, target: &JujuVersion) -> Option<Finding> {
    let state = format!("Juju model {name} runs {runs}");
    if target < runs {
        let rule = &version_downgrade::RULE;
        let names_no_patch =
            target.release < runs.release && target.release.is_met_by(&runs.release);
        return Some(match names_no_patch {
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
    let major = target.release.major();
    if major == runs.release.major() {
        return None;
    }
    let situation = format!("{state}, and the target controller {target}");
    let finding = Finding::new(&version_skip::RULE, situation);
    let (_, floor) = FLOORS.iter().rfind(|(first, _)| *first <= major)?;
    if JujuVersion::parse(floor).is_some_and(|floor| *runs < floor) {
        let remedy = format!("take the model to {floor} or later first");
        return Some(finding.refusal(PRECHECKS_FAIL).detail("Next", remedy));
    }
    (major > 3).then(|| finding.warns("check the oldest model version that this release takes"))
}

/// Between controllers, Juju compares only major and minor.
pub fn against_source(source: &JujuVersion, target: &JujuVersion) -> Option<Finding> {
    (target.line() < source.line()).then(|| {
        let situation =
            format!("The source controller runs {source}, and the target only {target}");
        let minor = source.release.minor_after(0);
        Finding::new(&version_downgrade::RULE, situation)
            .refusal(PRECHECKS_FAIL)
            .detail(
                "Next",
                format!("upgrade the target controller to {minor} or later"),
            )
    })
}

pub fn against_charms(report: &ModelReport, target: &JujuVersion) -> Option<Finding> {
    let applications = report.applications.iter();
    let stranded: Vec<_> = applications
        .filter(|(_, application)| application.is_from_charm_store())
        .collect();
    if stranded.is_empty() || target.line() < WITHOUT_CHARM_STORE {
        return None;
    }
    let situation = format!(
        "Juju {target} runs no Charm Store (cs:) charm, and model {} has {}",
        short(&report.model.name),
        list(stranded.iter().map(|(name, _)| short(name)), 3)
    );
    let finding = Finding::new(&version_skew::RULE, situation).refusal(PRECHECKS_FAIL);
    Some(
        stranded
            .iter()
            .fold(finding, |finding, (name, application)| {
                let charm = Some(&application.charm_name).filter(|name| !name.is_empty());
                let (name, charm) = (short(name), format!("ch:{}", short(charm.unwrap_or(name))));
                let command = format!(
                    "juju refresh {} --switch {}",
                    shell_quote(&name),
                    shell_quote(&charm)
                );
                finding.detail("Next", command)
            }),
    )
}
