//! The versions that a cluster's own API servers and kubelets report, against the target.

use serde_json::Value;

use super::{Question, Unjudgeable, finishes, path, step_findings};
use crate::engine::findings::Finding;
use crate::engine::fleet::View;
use crate::engine::model::Version;
use crate::engine::model::text::list;
use crate::engine::policy::Settings;
use crate::engine::rollout::ClusterRollout;
use crate::engine::rules::version_skew::kubelets::{self, Component, numbered_like, running};
use crate::engine::rules::{cluster_upgrading, version_skip};

/// What the cluster's API servers say about their version.
#[derive(Default)]
pub struct ApiServers {
    /// The one that answered.
    pub answered: Option<Version>,
    /// Every one, where they run as pods.
    pods: Vec<Component>,
}

impl ApiServers {
    pub const NAMESPACE: &str = "kube-system";
    pub const COMPONENT: &str = "kube-apiserver";

    /// Takes note of `pod`, if it is one of kubeadm's API servers.
    pub fn note(&mut self, pod: &Value) {
        let (metadata, spec) = (&pod["metadata"], &pod["spec"]);
        let is_one = pod["kind"] == "Pod"
            && metadata["namespace"] == Self::NAMESPACE
            && metadata["labels"]["component"] == Self::COMPONENT;
        let server = || {
            let image = spec["containers"][0]["image"].as_str().filter(|_| is_one)?;
            Some(Component {
                name: spec["nodeName"]
                    .as_str()
                    .or(metadata["name"].as_str())?
                    .to_owned(),
                // A tag cannot hold a plus, so vendors write an underscore.
                version: Version::parse(&image.replace('_', "+"))?,
                is_hosted: false,
            })
        };
        self.pods.extend(server());
    }
}

/// `cluster` is the object that stands for the cluster, if it has one.
pub fn findings(
    view: &View,
    cluster: Option<&ClusterRollout>,
    servers: &ApiServers,
    question: &Question,
    settings: &Settings,
) -> Result<Vec<Finding>, Unjudgeable> {
    let target = question.to;
    // Where the platform has numbers of its own, only its object knows the patch.
    let by_platform = cluster
        .filter(|cluster| cluster.whole.facts.kind.local)
        .and_then(|cluster| cluster.control_plane.runs.first());
    let is_comparable =
        |runs: &&Version| target.is_none_or(|target| target.minors_ahead_of(runs).is_some());
    let declared = question.from.or(by_platform.filter(is_comparable));

    let masters = view.nodes().filter(|node| node.is_control_plane);
    let masters: Vec<_> = masters.filter_map(Component::kubelet_of).collect();
    let differ = |all: &&Vec<Component>| {
        all.windows(2)
            .any(|pair| pair[0].version != pair[1].version)
    };
    let mixed = [&servers.pods, &masters].into_iter().find(differ);
    let mut runs: Vec<_> = servers
        .pods
        .iter()
        .map(|server| &server.version)
        .chain(&servers.answered)
        .collect();
    // One answer may come from any server, so mixed nodes outweigh it.
    if runs.is_empty() || servers.pods.is_empty() && mixed.is_some() {
        runs.extend(masters.iter().map(|kubelet| &kubelet.version));
    }
    let runs = declared.map_or(runs, |version| vec![version]);
    let Some(first) = runs.first() else {
        return target.map_or(Ok(Vec::new()), |_| Err(Unjudgeable::NoControlPlaneNode));
    };

    // From here on, every version is in the target's numbers, or else in the control plane's.
    let numbering = target.unwrap_or(first);
    let renumbered = |all: &[Component]| {
        all.iter()
            .cloned()
            .map(|component| component.numbered_like(numbering))
            .collect::<Vec<_>>()
    };
    let nodes = renumbered(
        &view
            .nodes()
            .filter_map(Component::kubelet_of)
            .collect::<Vec<_>>(),
    );
    let mut runs: Vec<_> = runs
        .iter()
        .map(|version| numbered_like(version, numbering))
        .collect();
    runs.sort_by(Version::rank);
    runs.dedup();
    let (lowest, highest) = (&runs[0], &runs[runs.len() - 1]);

    let mut findings = Vec::from_iter(match mixed {
        Some(mixed) => mixed_control_plane(&renumbered(mixed), target),
        None => trailing_kubelets(&renumbered(&masters), lowest),
    });
    if let Some(target) = target {
        findings.extend(step_findings(view, &runs, target, cluster)?);
    }
    let goal = target.unwrap_or(highest);
    let behind = kubelets::behind(&nodes, goal, settings);
    // The way there is shown once: with the skipped minor, or else with the nodes left behind.
    let skip = findings
        .iter()
        .position(|finding| *finding.rule == version_skip::RULE);
    let in_the_way = skip.or(behind.is_some().then_some(findings.len()));
    findings.extend(behind);
    if let Some(at) = in_the_way.filter(|_| goal.minors_ahead_of(lowest) > Some(0)) {
        let level = Component {
            name: String::new(),
            version: lowest.clone(),
            is_hosted: false,
        };
        let oldest = nodes.iter().min_by(|a, b| a.version.rank(&b.version));
        findings[at].details.extend(path::lines(
            lowest,
            oldest.unwrap_or(&level),
            goal,
            settings,
        ));
    }
    // A downgrade is refused already, and would list every node here.
    findings.extend(kubelets::ahead(
        &nodes,
        if goal < highest { highest } else { goal },
        settings,
    ));
    Ok(findings)
}

/// Finishing a half-done upgrade is the way out of it, so that alone may go ahead.
fn mixed_control_plane(members: &[Component], target: Option<&Version>) -> Option<Finding> {
    let mut versions: Vec<_> = members.iter().map(|member| &member.version).collect();
    versions.sort_by(|a, b| a.rank(b));
    versions.dedup();
    let newest = *versions.last()?;
    let situation = format!(
        "The control plane is on mixed versions, {}",
        list(versions, 4)
    );
    let finding = Finding::new(&cluster_upgrading::RULE, situation);
    let finding = match target.filter(|to| finishes(to, newest)) {
        Some(to) => finding.warns(format!(
            "going to {to} finishes an upgrade that is half done"
        )),
        None => finding
            .refusal("another upgrade cannot start yet")
            .detail("Next", format!("finish the upgrade to {newest}")),
    };
    Some(finding.details(running(members)))
}

/// kubeadm upgrades a node's API server first and leaves its kubelet to the operator.
fn trailing_kubelets(masters: &[Component], runs: &Version) -> Option<Finding> {
    let trailing = masters
        .iter()
        .filter(|kubelet| runs.minors_ahead_of(&kubelet.version) > Some(0));
    let oldest = trailing
        .clone()
        .map(|kubelet| &kubelet.version)
        .min_by(|a, b| a.rank(b))?;
    let situation = format!("The control plane runs {runs}, and its own kubelets only {oldest}");
    let finding = Finding::new(&cluster_upgrading::RULE, situation);
    Some(
        finding
            .warns("its last upgrade may not have been finished")
            .details(running(trailing)),
    )
}
