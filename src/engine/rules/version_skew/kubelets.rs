//! The skew of the local cluster's kubelets, which its Nodes report one by one.

use std::collections::BTreeMap;

use super::{RULE, Skew, SkewLimit};
use crate::engine::facts::evidence::Node;
use crate::engine::findings::{Detail, Finding};
use crate::engine::model::Version;
use crate::engine::model::text::{count, list};
use crate::engine::policy::Settings;

const NAMES_SHOWN: usize = 8;
/// OpenShift 4.n ships Kubernetes 1.(n+13), and 3.n shipped 1.n.
const OPENSHIFT_4_OFFSET: u32 = 13;

/// A kubelet or an API server, by the name of its node.
#[derive(Clone)]
pub struct Component {
    pub name: String,
    pub version: Version,
    /// Its node belongs to a hosted control plane.
    pub is_hosted: bool,
}

impl Component {
    pub fn kubelet_of(node: &Node) -> Option<Self> {
        Some(Self {
            name: node.name.to_string(),
            version: node.kubelet.clone()?,
            is_hosted: node.hosted.is_some(),
        })
    }

    pub fn numbered_like(self, other: &Version) -> Self {
        let version = numbered_like(&self.version, other);
        Self { version, ..self }
    }

    /// Standalone OpenShift 4 lets a kubelet trail an even minor by two, and an odd one by one.
    pub fn limit(&self, control_plane: &Version, settings: &Settings) -> SkewLimit {
        let is_standalone = control_plane.major() >= 4 && !self.is_hosted;
        let by_platform = is_standalone.then(|| 2 - control_plane.minor() % 2);
        SkewLimit::new(by_platform, true, settings)
    }

    fn skew(&self, control_plane: &Version, settings: &Settings) -> Option<Skew> {
        self.limit(control_plane, settings)
            .skew(&self.version, control_plane)
    }
}

/// Kubelets and API servers give Kubernetes' numbers on OpenShift too, and no OpenShift patch.
pub fn numbered_like(version: &Version, other: &Version) -> Version {
    let minor = version.minor();
    let text = match (version.major(), other.major()) {
        (1, 3) if minor <= 11 => Some(format!("3.{minor}")),
        (1, 4 | 5) if minor >= OPENSHIFT_4_OFFSET => {
            Version::parse("4.0").map(|first| first.minor_after(minor - OPENSHIFT_4_OFFSET))
        }
        _ => None,
    };
    text.and_then(|text| Version::parse(&text))
        .unwrap_or_else(|| version.clone())
}

/// The kubelets that are too old for a control plane on `goal`, in whose numbers they must be.
pub fn behind(kubelets: &[Component], goal: &Version, settings: &Settings) -> Option<Finding> {
    let lag = |kubelet| match Component::skew(kubelet, goal, settings)? {
        Skew::Behind { minors, limit } => Some((kubelet, (minors, limit))),
        Skew::Ahead => None,
    };
    let (behind, lags): (Vec<_>, Vec<_>) = kubelets.iter().filter_map(lag).unzip();
    let (lag, most) = lags.into_iter().max()?;
    let verb = if most == 1 { "is" } else { "are" };
    let situation = format!(
        "{} {lag} minors behind {goal}, where {most} {verb} supported",
        subject(&behind)
    );
    let finding = Finding::new(&RULE, situation).refusal("the nodes must catch up first");
    Some(finding.details(running(behind)))
}

/// The kubelets that are too new for it.
pub fn ahead(kubelets: &[Component], goal: &Version, settings: &Settings) -> Option<Finding> {
    let is_ahead = |kubelet: &&Component| matches!(kubelet.skew(goal, settings), Some(Skew::Ahead));
    let ahead: Vec<_> = kubelets.iter().filter(is_ahead).collect();
    ahead.first()?;
    let finding = Finding::new(&RULE, format!("{} newer than {goal}", subject(&ahead)))
        .refusal("a control plane at that version cannot run the cluster")
        .detail(
            "Next",
            "replace those nodes, or take the control plane to their minor",
        );
    Some(finding.details(running(ahead)))
}

/// A line for each version, the oldest first, with the nodes that run it.
pub fn running<'a>(
    components: impl IntoIterator<Item = &'a Component>,
) -> impl Iterator<Item = Detail> {
    let mut groups = BTreeMap::new();
    for Component { name, version, .. } in components {
        let (_, names) = groups
            .entry(version.as_str())
            .or_insert((version, Vec::new()));
        names.push(name);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by(|a, b| a.0.rank(b.0));
    let line = |(version, names): (_, Vec<_>)| format!("{version} on {}", list(names, NAMES_SHOWN));
    groups
        .into_iter()
        .map(move |group| Detail::new("Running", line(group)))
}

/// The start of a sentence: `The kubelet on worker-1 is`, `The kubelets on 3 nodes are`.
fn subject(kubelets: &[&Component]) -> String {
    match kubelets {
        [only] => format!("The kubelet on {} is", only.name),
        _ => format!("The kubelets on {} are", count(kubelets.len(), "node")),
    }
}
