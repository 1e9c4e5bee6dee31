//! The versions that a cluster runs, against the one that it is to run.

use super::members::{Member, by_version, differ, kubelets, with_members};
use super::path::{self, Skew};
use crate::engine::facts::evidence::Node;
use crate::engine::findings::Finding;
use crate::engine::model::Version;
use crate::engine::model::text::list;
use crate::engine::rules::{cluster_upgrading, version_downgrade, version_skew, version_skip};

/// OpenShift 4.n ships Kubernetes 1.(n+13), and 3.n shipped 1.n.
const OPENSHIFT_4_OFFSET: u32 = 13;

/// What is known of a cluster's versions, apart from its nodes.
#[derive(Default)]
pub struct Known {
    pub target: Option<Version>,
    /// The control plane's version according to the user, or to the platform.
    pub declared: Option<Version>,
    /// What the API server that answered says.
    pub answered: Option<Version>,
    /// Every API server, where they run as pods.
    pub api_servers: Vec<Member>,
}

#[derive(Debug, thiserror::Error)]
pub enum Unjudgeable {
    #[error("no control-plane node says which version the cluster runs; pass --from VERSION")]
    NoVersion,
    #[error("the cluster runs {0}, which cannot be compared with {1}")]
    Unrelated(Version, Version),
}

/// All in one numbering: the target's, or else the control plane's.
pub struct Versions {
    target: Option<Version>,
    lowest: Version,
    highest: Version,
    /// The members of a control plane that is not on one version.
    mixed: Vec<Member>,
    /// The kubelets of the control plane's nodes.
    control_plane_kubelets: Vec<Member>,
    kubelets: Vec<Member>,
    skew: Skew,
}

impl Versions {
    /// Gives nothing when there is neither a target nor a version to judge it against.
    pub fn gather<'a>(
        known: &Known,
        nodes: impl Iterator<Item = &'a Node>,
        skew: Skew,
    ) -> Result<Option<Self>, Unjudgeable> {
        let numbering = known.target.as_ref().or(known.declared.as_ref());
        let renumber = |version: &Version| numbered_like(version, numbering);
        let (mut kubelets, mut control_plane_kubelets) = (Vec::new(), Vec::new());
        for node in nodes {
            let Some(version) = &node.kubelet else {
                continue;
            };
            let member = Member {
                name: node.name.to_string(),
                version: version.clone(),
            };
            kubelets.push(Member {
                version: renumber(version),
                ..member.clone()
            });
            control_plane_kubelets.extend(node.is_control_plane.then_some(member));
        }
        let mixed = [&known.api_servers, &control_plane_kubelets]
            .into_iter()
            .find(|it| differ(it));
        let mixed = mixed.cloned().unwrap_or_default();

        let mut running: Vec<&Version> = known.api_servers.iter().map(|it| &it.version).collect();
        running.extend(&known.answered);
        // One answer may come from any server, so mixed nodes outweigh it.
        if running.is_empty() || known.api_servers.is_empty() && !mixed.is_empty() {
            running.extend(control_plane_kubelets.iter().map(|it| &it.version));
        }
        let mut running: Vec<Version> = match &known.declared {
            Some(declared) => vec![renumber(declared)],
            None => running.into_iter().map(renumber).collect(),
        };
        running.sort_by(Version::rank);
        let (Some(lowest), Some(highest)) = (running.first(), running.last()) else {
            return known
                .target
                .as_ref()
                .map_or(Ok(None), |_| Err(Unjudgeable::NoVersion));
        };
        if let Some(target) = &known.target
            && target.minors_ahead_of(lowest).is_none()
        {
            return Err(Unjudgeable::Unrelated(lowest.clone(), target.clone()));
        }
        for member in &mut control_plane_kubelets {
            member.version = renumber(&member.version);
        }
        Ok(Some(Self {
            target: known.target.clone(),
            lowest: lowest.clone(),
            highest: highest.clone(),
            mixed: mixed
                .into_iter()
                .map(|it| Member {
                    version: renumber(&it.version),
                    ..it
                })
                .collect(),
            control_plane_kubelets,
            kubelets,
            skew,
        }))
    }

    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::from_iter(
            self.mixed_control_plane()
                .or_else(|| self.trailing_kubelets()),
        );
        let skip = self.skip();
        let behind = self.kubelets_behind().map(|finding| match skip {
            Some(_) => finding,
            None => self.with_path(finding),
        });
        findings.extend(
            [skip, self.downgrade(), behind, self.kubelets_ahead()]
                .into_iter()
                .flatten(),
        );
        findings
    }

    /// Finishing a half-done upgrade is the way out of it, so that alone may go ahead.
    fn mixed_control_plane(&self) -> Option<Finding> {
        let newest = self
            .mixed
            .iter()
            .map(|it| &it.version)
            .max_by(|a, b| a.rank(b))?;
        let groups = by_version(self.mixed.iter());
        let versions = list(groups.iter().map(|(version, _)| version), 4);
        let finding = Finding::new(
            &cluster_upgrading::RULE,
            format!("The control plane is on mixed versions, {versions}"),
        );
        let finding = match self.target.as_ref().filter(|to| finishes(to, newest)) {
            Some(to) => finding.warns(format!(
                "going to {to} finishes an upgrade that is half done"
            )),
            None => finding
                .refusal("another upgrade cannot start yet")
                .detail("Next", format!("finish the upgrade to {newest}")),
        };
        Some(with_members(finding, &groups))
    }

    /// kubeadm upgrades a node's API server first and leaves its kubelet to the operator.
    fn trailing_kubelets(&self) -> Option<Finding> {
        let trails = |it: &&Member| self.lowest.minors_ahead_of(&it.version) > Some(0);
        let groups = by_version(self.control_plane_kubelets.iter().filter(trails));
        let (version, _) = groups.first()?;
        let situation = format!(
            "The control plane runs {}, and its own kubelets only {version}",
            self.lowest
        );
        let finding = Finding::new(&cluster_upgrading::RULE, situation)
            .warns("its last upgrade may not have been finished");
        Some(with_members(finding, &groups))
    }

    fn skip(&self) -> Option<Finding> {
        let (from, to) = (&self.lowest, self.target.as_ref()?);
        let minors = to.minors_ahead_of(from).filter(|minors| *minors > 1)?;
        let situation = format!("{to} is {minors} minors ahead of the control plane's {from}");
        let finding = Finding::new(&version_skip::RULE, situation).refusal(format!(
            "the upgrade must go to {} first",
            from.minor_after(1)
        ));
        Some(self.with_path(finding))
    }

    fn downgrade(&self) -> Option<Finding> {
        let (from, to) = (&self.highest, self.target.as_ref()?);
        let finding = Finding::new(
            &version_downgrade::RULE,
            format!("{to} is older than the control plane's {from}"),
        );
        (to < from && !to.is_met_by(from)).then(|| match to.minors_ahead_of(from) {
            Some(0) => finding.warns("going back a patch brings back what it fixed"),
            _ => finding.refusal("the cluster cannot go there").detail(
                "Why",
                "an older API server may not read what a newer one has stored",
            ),
        })
    }

    pub fn kubelets_behind(&self) -> Option<Finding> {
        let goal = self.target.as_ref().unwrap_or(&self.highest);
        let behind = self
            .kubelets
            .iter()
            .filter(|it| self.skew.leaves_behind(&it.version, goal));
        let groups = by_version(behind);
        let (oldest, _) = groups.first()?;
        let (lag, most) = (goal.minors_ahead_of(oldest)?, self.skew.limit(oldest));
        let situation = format!(
            "{} {lag} minors behind {goal}, where {most} are supported",
            kubelets(&groups)
        );
        let finding =
            Finding::new(&version_skew::RULE, situation).refusal("the nodes must catch up first");
        Some(with_members(finding, &groups))
    }

    fn kubelets_ahead(&self) -> Option<Finding> {
        let goal = self.target.as_ref().unwrap_or(&self.highest);
        // A downgrade is refused already, and would list every node here.
        let limit = if *goal < self.highest {
            &self.highest
        } else {
            goal
        };
        let ahead = self
            .kubelets
            .iter()
            .filter(|it| it.version.minors_ahead_of(limit) > Some(0));
        let groups = by_version(ahead);
        groups.first()?;
        let situation = format!("{} newer than {limit}", kubelets(&groups));
        let finding = Finding::new(&version_skew::RULE, situation)
            .refusal("a control plane at that version cannot run the cluster")
            .detail(
                "Next",
                "replace those nodes, or take the control plane to their minor",
            );
        Some(with_members(finding, &groups))
    }

    /// The steps to the target, when that is a later minor.
    fn path(&self) -> Vec<String> {
        let is_later = |to: &&Version| to.minors_ahead_of(&self.lowest) > Some(0);
        let oldest = self
            .kubelets
            .iter()
            .map(|it| &it.version)
            .min_by(|a, b| a.rank(b));
        let steps = |to| path::steps(&self.lowest, oldest.unwrap_or(&self.lowest), to, self.skew);
        self.target
            .as_ref()
            .filter(is_later)
            .map(steps)
            .unwrap_or_default()
    }

    fn with_path(&self, finding: Finding) -> Finding {
        let steps = self.path().into_iter().zip(1..);
        steps.fold(finding, |finding, (step, number)| {
            finding.detail("Path", format!("{number}. {step}"))
        })
    }
}

/// Whether going to `target` completes an upgrade that was begun towards `begun`.
pub fn finishes(target: &Version, begun: &Version) -> bool {
    target.is_met_by(begun) || target.is_later_patch_of(begun)
}

/// Kubelets and API servers give Kubernetes' numbers on OpenShift too, and no OpenShift patch.
fn numbered_like(version: &Version, other: Option<&Version>) -> Version {
    let minor = version.minor();
    let text = match (version.major(), other.map(Version::major)) {
        (1, Some(3)) if minor <= 11 => format!("3.{minor}"),
        (1, Some(4 | 5)) if minor >= OPENSHIFT_4_OFFSET => Version::parse("4.0")
            .map(|first| first.minor_after(minor - OPENSHIFT_4_OFFSET))
            .unwrap_or_default(),
        _ => String::new(),
    };
    Version::parse(&text).unwrap_or_else(|| version.clone())
}
