//! The pools of a hosted cluster, as its own Nodes show them.
//!
//! The NodePools are in a management cluster that the customer never sees, and the ClusterVersion
//! is complete while they still roll.

use std::collections::BTreeMap;

use serde_json::json;

use super::kind;
use crate::engine::facts::Facts;
use crate::engine::facts::evidence::{HostedNode, Node};
use crate::engine::model::text::count;

const GROUP: &str = "hypershift.openshift.io";

/// One pool for each that a Node is labelled with.
pub fn pools_in<'a>(nodes: impl Iterator<Item = &'a Node>) -> Vec<Facts> {
    let mut pools = BTreeMap::<_, Vec<_>>::new();
    for node in nodes {
        if let Some(hosted) = node.hosted.as_deref() {
            pools.entry(&hosted.pool).or_default().push((node, hosted));
        }
    }
    pools
        .iter()
        .map(|(name, nodes)| pool(name, nodes))
        .collect()
}

fn pool(name: &str, nodes: &[(&Node, &HostedNode)]) -> Facts {
    let differ = |value: fn(&HostedNode) -> Option<&str>| {
        let mut values = nodes.iter().filter_map(|(_, hosted)| value(hosted));
        values
            .next()
            .is_some_and(|first| values.any(|other| other != first))
    };
    let outdated = nodes.iter().filter(|(_, node)| node.is_outdated).count();
    // Builds of one patch have no order, so the taint says first which version is the new one.
    let mut kubelets: Vec<_> = nodes
        .iter()
        .filter_map(|(node, hosted)| Some((!hosted.is_outdated, node.kubelet.as_ref()?)))
        .collect();
    kubelets.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.rank(b.1)));
    let [old, new] =
        [kubelets.first(), kubelets.last()].map(|kubelet| kubelet.map(|(_, version)| *version));

    let mut object = json!({
        "apiVersion": format!("{GROUP}/v1beta1"), "kind": "NodePool", "metadata": {"name": name},
        "spec": {"version": new},
        "status": {
            "version": old, "nodes": nodes.len(),
            "rolling": outdated > 0 || differ(|node| node.machine_set.as_deref()),
        },
    });
    if old == new && differ(|node| node.os_image.as_deref()) {
        // Two releases can share a kubelet, whose version then says nothing about either.
        (object["spec"], object["status"]["version"]) = (json!({}), json!(null));
        object["status"]["upgrading"] = true.into();
    }
    if outdated > 0 {
        object["status"]["replaced"] = (nodes.len() - outdated).into();
        let total = count(nodes.len(), "node");
        object["status"]["note"] = format!("{outdated} of {total} still to be replaced").into();
    } else if old != new {
        object["status"]["replaced"] = kubelets
            .iter()
            .filter(|kubelet| Some(kubelet.1) == new)
            .count()
            .into();
    }
    Facts::read(kind(GROUP, "NodePool"), &object)
}
