//! The API servers and kubelets of a cluster, grouped by the version that they run.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::engine::findings::Finding;
use crate::engine::model::Version;
use crate::engine::model::text::{count, list};

const NAMES_SHOWN: usize = 8;

/// A part of the cluster that says which version it runs.
#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub version: Version,
}

impl Member {
    pub const NAMESPACE: &str = "kube-system";
    pub const COMPONENT: &str = "kube-apiserver";

    /// The API server that `pod` is, if it is one of kubeadm's.
    pub fn api_server(pod: &Value) -> Option<Self> {
        let (metadata, spec) = (&pod["metadata"], &pod["spec"]);
        let is_one = pod["kind"] == "Pod"
            && metadata["namespace"] == Self::NAMESPACE
            && metadata["labels"]["component"] == Self::COMPONENT;
        let image = spec["containers"][0]["image"].as_str().filter(|_| is_one)?;
        Some(Self {
            name: spec["nodeName"]
                .as_str()
                .or(metadata["name"].as_str())?
                .to_owned(),
            // A tag cannot hold a plus, so vendors write an underscore.
            version: Version::parse(&image.replace('_', "+"))?,
        })
    }
}

pub fn differ(members: &[Member]) -> bool {
    members
        .windows(2)
        .any(|pair| pair[0].version != pair[1].version)
}

pub type Groups<'a> = Vec<(&'a Version, Vec<&'a str>)>;

/// Oldest first.
pub fn by_version<'a>(members: impl Iterator<Item = &'a Member>) -> Groups<'a> {
    let mut groups = BTreeMap::new();
    for Member { name, version } in members {
        let (_, names) = groups
            .entry(version.to_string())
            .or_insert((version, Vec::new()));
        names.push(name.as_str());
    }
    let mut groups: Groups = groups.into_values().collect();
    groups.sort_by(|a, b| a.0.rank(b.0));
    groups
}

/// The start of a sentence: `The kubelet on worker-1 is`, `The kubelets on 3 nodes are`.
pub fn kubelets(groups: &Groups) -> String {
    let names: Vec<_> = groups.iter().flat_map(|(_, names)| names).collect();
    match names.as_slice() {
        [name] => format!("The kubelet on {name} is"),
        _ => format!("The kubelets on {} are", count(names.len(), "node")),
    }
}

pub fn with_members(finding: Finding, groups: &Groups) -> Finding {
    groups.iter().fold(finding, |finding, (version, names)| {
        finding.detail(
            "Running",
            format!("{version} on {}", list(names, NAMES_SHOWN)),
        )
    })
}
